"""Picks the exercises of a run."""

import heapq
from collections.abc import Sequence

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.findings import NO_FINDINGS, FindingKind
from evaluator.suggest import did_you_mean
from evaluator.suites.audits import MODEL_TESTS
from evaluator.suites.loading import Suite
from evaluator.suites.order import natural


def select(
    suite: Suite,
    languages: Sequence[str] = (),
    exercises: Sequence[str] = (),
    limit: int | None = None,
    seed: int = 0,
    tags: Sequence[str] = (),
    without_tags: Sequence[str] = (),
) -> tuple[Exercise, ...]:
    """The exercises that pass every filter, sorted by id; at most `limit`, sampled by `seed`."""
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.", "limit")
    wanted = {_language(suite, typed) for typed in languages}
    chosen: Sequence[Exercise] = suite.exercises
    if exercises:
        named = {each.id: each for typed in exercises for each in _named(suite, typed, wanted)}
        chosen = sorted(named.values(), key=lambda each: natural(each.id))
    elif wanted:
        chosen = [each for each in chosen if each.language in wanted]
    if tags or without_tags:
        chosen = _tagged(suite, chosen, set(tags), set(without_tags))
    if limit is not None and limit < len(chosen):
        # Ranking by digest owes nothing to Python's version, and a larger sample holds a smaller.
        sample = heapq.nsmallest(limit, chosen, key=lambda each: digest(seed, each.id))
        chosen = sorted(sample, key=lambda each: natural(each.id))
    return tuple(chosen)


def _tagged(
    suite: Suite, exercises: Sequence[Exercise], wanted: set[str], unwanted: set[str]
) -> list[Exercise]:
    """A slip in a tag must not pass for a tag that no exercise has."""
    known = {tag: tag for each in suite.exercises for tag in each.all_tags}
    of_audits = {str(tag): str(tag) for tag in (*FindingKind, NO_FINDINGS, MODEL_TESTS)}
    known |= of_audits if any(each.audit for each in suite.exercises) else {}
    for field, typed in (("tags", wanted), ("without_tags", unwanted)):
        for tag in sorted(typed - known.keys()):
            hint = "Run `evaluator audit` on it." if tag in of_audits else did_you_mean(tag, known)
            hint = hint or f"It has {', '.join(sorted(known)[:30]) or 'no tags'}."
            raise InputError(f"The suite {suite.name} has no tag {tag!r}. {hint}", field)
    tagged = [each for each in exercises if not wanted or wanted.intersection(each.all_tags)]
    if kept := [each for each in tagged if unwanted.isdisjoint(each.all_tags)]:
        return kept
    message = f"The tags leave no exercise of {suite.name}. Give other tags, or fewer filters."
    raise InputError(message, "tags" if wanted else "without_tags")


def _language(suite: Suite, typed: str) -> str:
    known = {each.language.casefold(): each.language for each in suite.exercises}
    if found := known.get(typed.casefold()):
        return found
    hint = did_you_mean(typed.casefold(), known) or f"It has {', '.join(known.values())}."
    raise InputError(f"The suite {suite.name} has no language {typed!r}. {hint}", "languages")


def _named(suite: Suite, typed: str, languages: set[str]) -> list[Exercise]:
    """An id means one exercise; a bare name means that exercise in every chosen language."""
    found = suite.named(typed)
    if not found:
        known = {name: name for each in suite.exercises for name in (each.id, each.name)}
        hint = did_you_mean(typed, {k: v for k, v in known.items() if ("/" in k) == ("/" in typed)})
        hint = hint or f"An id looks like {suite.exercises[0].id}."
        raise InputError(f"The suite {suite.name} has no exercise {typed!r}. {hint}", "exercises")
    kept = [each for each in found if not languages or each.language in languages]
    if not kept:
        raise InputError(
            f"The exercise {typed} is not in {' or '.join(sorted(languages))}. "
            f"Add the language {found[0].language}, or leave the exercise out.",
            "exercises",
        )
    return kept
