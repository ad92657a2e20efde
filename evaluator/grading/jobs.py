"""A test run as plain values with no host paths, so that any machine can do it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Protocol

from evaluator.exercise import Exercise, Solution
from evaluator.limits import Limits
from evaluator.spec import GradeOptions
from evaluator.verdict import Case, Status

HEADROOM = 3
"""However tight the limit, a solution gets this many times what the reference took."""


class Turn(StrEnum):
    """A failing run that was starved is repeated, each time with a better chance of a core."""

    FIRST = "first"
    AHEAD = "ahead"
    """Beside other runs, but at a higher priority where that is allowed."""
    ALONE = "alone"


@dataclass(frozen=True)
class Schedule:
    service: int = 0
    """Runs with the same number make room for each other."""
    turn: Turn = Turn.FIRST
    overdue_after: float = math.inf
    """Seconds of wall time."""


@dataclass(frozen=True)
class Job:
    exercise: Exercise
    files: Solution
    limits: Limits
    fetch: bool = True
    schedule: Schedule = field(default_factory=Schedule)
    incremental: bool = False
    """It may reuse a build of the untouched project. A run that sets a time limit must not."""


@dataclass(frozen=True)
class RawResult:
    """What happened, before it is held against the expected tests."""

    stopped: Status | None
    """A compile error or a limit; None if the tests ran to their own end."""
    cases: tuple[Case, ...]
    output: str
    exit_code: int = 0
    seconds: float = 0
    starved: bool = False
    """If it is a failure, it may be one only because the machine was busy."""
    suspicions: tuple[str, ...] = ()
    """See `Report.suspicions`."""


@dataclass(frozen=True)
class PreparedExercise:
    fingerprint: str
    """Of the toolchains, dependencies and warm caches that the exercise's tests use."""
    declared: tuple[str, ...]
    """See `Runner.declared`."""


class TestBackend(Protocol):
    """Where tests run. Cancelling a call ends its sandbox."""

    @property
    def slots(self) -> int:
        """How many test runs fit at once."""

    async def versions(self, languages: frozenset[str]) -> Mapping[str, str]:
        """Checks the sandbox and gets the toolchains. Tool -> version, with `sandbox`."""

    async def prepare(self, exercise: Exercise, fetch: bool) -> PreparedExercise: ...

    async def run(self, job: Job) -> RawResult: ...

    async def close(self) -> None: ...


def limits_for(exercise: Exercise, options: GradeOptions) -> Limits:
    stated = dict(exercise.limits)
    seconds = stated.pop("seconds", Limits.seconds)
    sizes = {name: int(value) for name, value in stated.items()}
    return Limits(float(options.test_timeout or seconds), **sizes)


def for_reference(exercise: Exercise) -> Exercise:
    if not exercise.reference_support:
        return exercise
    return replace(exercise, support={**exercise.support, **exercise.reference_support})
