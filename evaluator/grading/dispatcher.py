"""Hands jobs to the workers in turn, and names each job for the cache."""

from cachetools import LRUCache

from evaluator.digest import digest
from evaluator.exercise import Exercise
from evaluator.grading import verdict_cache
from evaluator.grading.jobs import Job, PreparedExercise, RawResult, TestBackend
from evaluator.grading.locks import FairSemaphore
from evaluator.options import GradeOptions
from evaluator.sandbox import SandboxChoice


class Dispatcher:
    def __init__(self, backend: TestBackend, sandbox: SandboxChoice) -> None:
        self._backend, self._sandbox = backend, sandbox
        self._slots = FairSemaphore(backend.slots)
        self._readiness: LRUCache[str, PreparedExercise] = LRUCache(4096)

    async def ready(self, exercise: Exercise, options: GradeOptions) -> PreparedExercise:
        if not (found := self._readiness.get(exercise.digest)):
            async with self._slots.take(options.queue):
                found = await self._backend.prepare(exercise, options.fetch)
            self._readiness[exercise.digest] = found
        return found

    async def key(self, job: Job, options: GradeOptions, *conditions: object) -> str:
        """Covers all that a verdict depends on, given the limits and tests in `conditions`."""
        ready = await self.ready(job.exercise, options)
        machine = (ready.fingerprint, self._sandbox, verdict_cache.grader_version())
        return digest(job.exercise.digest, job.files, machine, conditions)

    async def run(self, job: Job, options: GradeOptions) -> RawResult:
        async with self._slots.take(options.queue):
            return await self._backend.run(job)
