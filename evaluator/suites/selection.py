"""Picks the exercises of a run."""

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
    chosen = [each for each in suite.exercises if not wanted or each.language in wanted]
    if exercises:
        ids = {id_ for typed in exercises for id_ in _ids(suite, typed, wanted)}
        chosen = [each for each in chosen if each.id in ids]
    # Ranking by digest owes nothing to Python's version, and a larger sample holds a smaller one.
    sample = sorted(chosen, key=lambda each: digest(seed, each.id))[:limit]
    return tuple(sorted(sample, key=lambda each: natural(each.id)))


def _language(suite: Suite, typed: str) -> str:
    known = {each.language.casefold(): each.language for each in suite.exercises}
    if found := known.get(typed.casefold()):
        return found
    hint = did_you_mean(typed.casefold(), known) or f"It has {', '.join(known.values())}."
    raise InputError(f"The suite {suite.name} has no language {typed!r}. {hint}", "languages")


def _ids(suite: Suite, typed: str, languages: set[str]) -> list[str]:
    """An id means one exercise; a bare name means that exercise in every chosen language."""
    found = [each for each in suite.exercises if typed in (each.id, each.name)]
    if not found:
        known = {name: name for each in suite.exercises for name in (each.id, each.name)}
        hint = did_you_mean(typed, {k: v for k, v in known.items() if ("/" in k) == ("/" in typed)})
        hint = hint or f"An id looks like {suite.exercises[0].id}."
        raise InputError(f"The suite {suite.name} has no exercise {typed!r}. {hint}", "exercises")
    ids = [each.id for each in found if not languages or each.language in languages]
    if not ids:
        raise InputError(
            f"The exercise {typed} is not in {' or '.join(sorted(languages))}. "
            f"Add the language {found[0].language}, or leave the exercise out.",
            "exercises",
        )
    return ids
