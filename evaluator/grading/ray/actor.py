"""What runs on each node: one Ray actor, with a thread for each sandbox."""

import asyncio
import os
import pickle
import platform
import signal
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from cachetools import LRUCache

import evaluator
from evaluator.digest import digest
from evaluator.errors import EvaluatorError, SetupError
from evaluator.exercise import Exercise, Files
from evaluator.grading.jobs import Job, PreparedExercise, RawResult
from evaluator.grading.local import LocalBackend
from evaluator.grading.ray.environment import USER_HOME
from evaluator.grading.ray.messages import UnknownExerciseError
from evaluator.grading.verdict_cache import grader_version
from evaluator.limits import Limits
from evaluator.sandbox import SandboxChoice
from evaluator.toolchains import ToolchainResolver

Tools = Mapping[str, str]
"""Name -> version of what an answer depended on. All workers must agree on each."""

_KEPT_BYTES = 1 << 30
_SIGNALLED = {code for each in (signal.SIGKILL, signal.SIGTERM) for code in (-each, 128 + each)}


@cache
def build() -> str:
    """Of the code that grades and the values that travel."""
    package = Path(evaluator.__file__).parent
    values = ("digest", "errors", "exercise", "limits", "verdict")
    return digest(grader_version(), [(package / f"{name}.py").read_bytes() for name in values])[:12]


class WorkerActor:
    def __init__(self, sandbox: SandboxChoice) -> None:
        if home := os.environ.pop(USER_HOME, None):
            os.environ["HOME"] = home
        self._work = _Work(sandbox)

    async def call(self, wanted_build: str, method: str, arguments: bytes) -> bytes | str:
        """The pickled result, or our build if it is another. Every build must keep this form."""
        if wanted_build != build():
            return build()
        try:
            result = await getattr(self._work, method)(*pickle.loads(arguments))
        except (EvaluatorError, UnknownExerciseError) as error:
            result = error
        except OSError as error:
            result = SetupError(f"{error}.")
        return pickle.dumps(result)


class _Work:
    def __init__(self, sandbox: SandboxChoice) -> None:
        self._threads = LocalBackend(ToolchainResolver(sandbox))
        self._exercises: LRUCache[str, Exercise] = LRUCache(
            _KEPT_BYTES, lambda exercise: len(pickle.dumps(exercise))
        )

    async def keep(self, exercise: Exercise) -> None:
        self._exercises[exercise.digest] = exercise

    async def versions(self, language: frozenset[str]) -> tuple[Tools, None]:
        return await self._threads.versions(language), None

    async def prepare(self, key: str, fetch: bool) -> tuple[Tools, PreparedExercise]:
        exercise = self._exercise(key)
        ready = await self._threads.prepare(exercise, fetch)
        tools = self._tools(exercise, fetch)
        # The bench's own fingerprint holds paths and stamps that no two machines share.
        return tools, PreparedExercise(digest("ray", tools), ready.declared)

    async def run(
        self, key: str, files: Files, limits: Limits, fetch: bool
    ) -> tuple[Tools, RawResult]:
        exercise = self._exercise(key)
        seen = await self._threads.run(Job(exercise, files, limits, fetch))
        if seen.exit_code in _SIGNALLED:
            # A machine that shuts down may kill the tests first and this process a moment later.
            await asyncio.sleep(1)
        return self._tools(exercise, fetch), seen

    def _tools(self, exercise: Exercise, fetch: bool) -> Tools:
        return {**self._threads.executor.tools(exercise, fetch), "processor": platform.machine()}

    def _exercise(self, key: str) -> Exercise:
        if key not in self._exercises:
            raise UnknownExerciseError
        return self._exercises[key]
