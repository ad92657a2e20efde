"""Workers that are threads of this process, each watching one sandbox."""

import os
import sys
import threading
from collections.abc import Mapping

from evaluator.exercise import Exercise
from evaluator.grading.executor import TestExecutor
from evaluator.grading.jobs import Job, PreparedExercise, RawResult
from evaluator.threads import in_thread
from evaluator.toolchains import ToolchainResolver


class LocalBackend:
    def __init__(self, resolver: ToolchainResolver, slots: int | None = None) -> None:
        self.slots = slots or core_count()
        self.executor = TestExecutor(resolver)

    async def versions(self, languages: frozenset[str]) -> Mapping[str, str]:
        return await in_thread(lambda: self.executor.versions(languages))

    async def prepare(self, exercise: Exercise, fetch: bool) -> PreparedExercise:
        return await in_thread(lambda: self.executor.prepare(exercise, fetch))

    async def run(self, job: Job) -> RawResult:
        stop = threading.Event()
        try:
            return await in_thread(lambda: self.executor.run(job, stop))
        finally:
            stop.set()

    async def close(self) -> None:
        """Nothing to do: sandboxes and installers die with the process."""


def core_count() -> int:
    # Other systems can't grade, but they can start the service to read its store.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
