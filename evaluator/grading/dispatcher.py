"""Hands jobs to the workers in turn, repeats what load may have failed, and names each job."""

import math
import secrets
from collections.abc import Callable
from dataclasses import replace

from cachetools import LRUCache

from evaluator.digest import digest
from evaluator.errors import BusyMachineError
from evaluator.exercise import Exercise
from evaluator.grading.jobs import (
    HEADROOM,
    Job,
    PreparedExercise,
    RawResult,
    Schedule,
    TestBackend,
    Turn,
)
from evaluator.grading.judging import is_clean
from evaluator.grading.local import core_count
from evaluator.grading.slots import BRIEF_SECONDS, Slots
from evaluator.grading.version import worker_version
from evaluator.sandbox import SandboxChoice

LONG_SECONDS = 5
"""No run is overdue before this."""
_TURNS = (Turn.FIRST, Turn.AHEAD, Turn.ALONE, Turn.ALONE)


class Dispatcher:
    def __init__(self, backend: TestBackend, sandbox: SandboxChoice) -> None:
        self._backend, self._sandbox = backend, sandbox
        self._slots = Slots(backend.slots)
        self._readiness: LRUCache[str, PreparedExercise] = LRUCache(4096)
        self._service = secrets.randbits(60)

    async def ready(self, exercise: Exercise, fetch: bool, queue: str) -> PreparedExercise:
        if not (found := self._readiness.get(exercise.digest)):
            async with self._slots.take(queue):
                found = await self._backend.prepare(exercise, fetch)
            self._readiness[exercise.digest] = found
        return found

    async def key(self, job: Job, queue: str, *conditions: object) -> str:
        """Covers all that a verdict depends on, given the limits and tests in `conditions`."""
        ready = await self.ready(job.exercise, job.fetch, queue)
        machine = (ready.fingerprint, self._sandbox, worker_version())
        return digest(job.exercise.tested_digest, job.files, machine, conditions)

    async def run(
        self,
        job: Job,
        queue: str,
        passes: Callable[[RawResult], bool] = is_clean,
        usual_seconds: float = math.inf,
    ) -> RawResult:
        """A result that load did not decide: one that `passes`, or one that was not starved.

        A run that takes far more than `usual_seconds` makes way for others.
        """
        overdue_after = max(LONG_SECONDS, HEADROOM * usual_seconds)
        # Whoever asks for fewer slots than cores has another reason than to fill them.
        brief = 0 < usual_seconds < BRIEF_SECONDS and self._backend.slots >= max(2, core_count())
        for turn in _TURNS:
            schedule = Schedule(self._service, turn, overdue_after)
            alone, first = turn is Turn.ALONE, turn is Turn.FIRST
            async with self._slots.take(queue, overdue_after, alone, brief and first):
                result = await self._backend.run(replace(job, schedule=schedule))
            if not result.starved or passes(result):
                return result
        raise BusyMachineError(
            "The machine is too busy to tell: the tests failed while short of a core, also when "
            "repeated alone. Try again when it is quieter."
        )
