"""What a Ray task does on a worker."""

import os
import pickle
import platform
import signal
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from evaluator.digest import digest
from evaluator.errors import EvaluatorError, SetupError
from evaluator.exercise import Exercise, Files
from evaluator.grading.executor import TestExecutor
from evaluator.grading.jobs import Job, PreparedExercise, RawResult, Schedule
from evaluator.grading.ray.environment import USER_HOME
from evaluator.grading.version import worker_version
from evaluator.limits import Limits
from evaluator.sandbox import SandboxChoice
from evaluator.toolchains import ToolchainResolver

Tools = Mapping[str, str]
"""Name -> version of what a result depended on. All workers must agree on each."""

_SIGNALLED = {code for each in (signal.SIGKILL, signal.SIGTERM) for code in (-each, 128 + each)}
_threads = ThreadPoolExecutor()


def execute(wanted_build: str, request: bytes, subject: bytes) -> bytes | str:
    """The pickled result, or why this node can't grade. Every build must keep this signature."""
    if wanted_build != worker_version():
        return (
            f"It has evaluator build {worker_version()} and the service {wanted_build}: "
            "install the same on both."
        )
    sandbox, method, arguments = pickle.loads(request)
    task = _Task(_executor(sandbox))
    result = _threads.submit(getattr(task, method), pickle.loads(subject), *arguments)
    try:
        # Ray's KeyboardInterrupt never comes where SIGINT is ignored, as it is in a background job.
        while not wait([result], 0.1).done:
            if _is_cancelled():
                return "The task was cancelled."
        return pickle.dumps(result.result())
    except SetupError as error:
        return str(error)
    except EvaluatorError as error:
        return pickle.dumps(error)
    except OSError as error:
        return f"{error}."
    finally:
        task.stop.set()


def _is_cancelled() -> bool:
    import ray  # The service imports this module too, and must not load Ray.

    return bool(ray.get_runtime_context().is_canceled())


@cache
def _executor(sandbox: SandboxChoice) -> TestExecutor:
    if home := os.environ.pop(USER_HOME, None):
        os.environ["HOME"] = home
    return TestExecutor(ToolchainResolver(sandbox))


class _Task:
    def __init__(self, executor: TestExecutor) -> None:
        self._executor = executor
        self.stop = threading.Event()

    def versions(self, languages: frozenset[str]) -> tuple[Tools, None]:
        return self._executor.versions(languages), None

    def prepare(self, exercise: Exercise, fetch: bool) -> tuple[Tools, PreparedExercise]:
        declared = self._executor.prepare(exercise, fetch).declared
        tools = self._tools(exercise, fetch)
        # The executor's own fingerprint holds paths and build ids that no two machines share.
        return tools, PreparedExercise(digest("ray", tools), declared)

    def run(
        self,
        exercise: Exercise,
        files: Files,
        limits: Limits,
        fetch: bool,
        schedule: Schedule,
        incremental: bool,
    ) -> tuple[Tools, RawResult]:
        job = Job(exercise, files, limits, fetch, schedule, incremental)
        result = self._executor.run(job, self.stop)
        if result.exit_code in _SIGNALLED:
            # A machine that shuts down may kill the tests first and this process a moment later.
            time.sleep(1)
        return self._tools(exercise, fetch), result

    def _tools(self, exercise: Exercise, fetch: bool) -> Tools:
        return {**self._executor.tools(exercise, fetch), "processor": platform.machine()}
