"""Picks the exercises of a run."""

import heapq
from collections.abc import Sequence

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.suggest import did_you_mean
from evaluator.suites.loading import Suite
from evaluator.suites.order import natural


def select(
    suite: Suite,
    languages: Sequence[str] = (),
    exercises: Sequence[str] = (),
    limit: int | None = None,
    seed: int = 0,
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
    if limit is not None and limit < len(chosen):
        # Ranking by digest owes nothing to Python's version, and a larger sample holds a smaller.
        sample = heapq.nsmallest(limit, chosen, key=lambda each: digest(seed, each.id))
        chosen = sorted(sample, key=lambda each: natural(each.id))
    return tuple(chosen)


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
