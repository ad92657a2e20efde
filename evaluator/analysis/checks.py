"""Tests passed of tests expected: a trial's partial credit."""

from collections.abc import Sequence
from typing import Protocol


class _Attempt(Protocol):
    @property
    def number(self) -> int: ...
    @property
    def verdict(self) -> object: ...
    @property
    def tests_passed(self) -> int: ...
    @property
    def tests_total(self) -> int: ...


class Trial(Protocol):
    """A `TrialRecord`, or the message of the API."""

    @property
    def attempts(self) -> Sequence[_Attempt]: ...
    @property
    def tests_total(self) -> int | None: ...


def checks(trial: Trial, first: bool = False) -> tuple[int, int] | None:
    """Tests passed and expected in the last judged turn of the trial, or of its first attempt."""
    judged = [each for each in trial.attempts if each.verdict and (each.number == 1 or not first)]
    # A reply that ran no tests passed none of them; leaving it out would flatter it.
    expected = judged and (judged[-1].tests_total or trial.tests_total)
    return (judged[-1].tests_passed, expected) if expected else None
