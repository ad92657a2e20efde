"""Hands jobs to the workers in turn, and names each job for the cache."""

import asyncio
from contextlib import AsyncExitStack

from cachetools import LRUCache

from evaluator.digest import digest
from evaluator.exercise import Exercise
from evaluator.grading.jobs import Job, PreparedExercise, RawResult, TestBackend
from evaluator.grading.locks import FairSemaphore
from evaluator.grading.version import worker_version
from evaluator.sandbox import SandboxChoice

LONG_SECONDS = 5
_LONG_RUNS_FOR_A_SLOT = 2
"""They need memory, and those that compute share the cores with the short ones."""


class Dispatcher:
    def __init__(self, backend: TestBackend, sandbox: SandboxChoice) -> None:
        self._backend, self._sandbox = backend, sandbox
        self._slots = FairSemaphore(backend.slots)
        self._long_runs = asyncio.Semaphore(_LONG_RUNS_FOR_A_SLOT * backend.slots)
        self._readiness: LRUCache[str, PreparedExercise] = LRUCache(4096)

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
        return digest(job.exercise.digest, job.files, machine, conditions)

    async def run(self, job: Job, queue: str) -> RawResult:
        """A run that goes on for long gives up its slot, so that it holds up no short ones."""
        async with AsyncExitStack() as slot:
            await slot.enter_async_context(self._slots.take(queue))
            running = asyncio.ensure_future(self._backend.run(job))
            try:
                while not (await asyncio.wait([running], timeout=LONG_SECONDS))[0]:
                    if not self._long_runs.locked():
                        async with self._long_runs:
                            await slot.aclose()
                            return await running
                return running.result()
            finally:
                running.cancel()
