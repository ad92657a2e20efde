"""Runs one job's tests on this machine."""

import threading
from collections.abc import Mapping
from dataclasses import replace

from cachetools import LRUCache

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import DELETED, Exercise
from evaluator.grading.feedback import normalize_output
from evaluator.grading.jobs import Job, PreparedExercise, RawResult
from evaluator.languages import LANGUAGES, RUNNERS, CompileError, Runner
from evaluator.languages.runner import TamperedError
from evaluator.sandbox import LimitExceededError, Sandbox
from evaluator.sandbox.monitor import oom_kills
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from evaluator.verdict import Case, Status

_OUTPUT_CHARACTERS = 24_000
_MESSAGE_CHARACTERS = 1_500


class TestExecutor:
    """Blocking, and safe to call from many threads."""

    def __init__(self, resolver: ToolchainResolver) -> None:
        self._resolver = resolver
        self._ready: LRUCache[str, tuple[Runner, BuildEnvironment]] = LRUCache(2048)
        self._lock = threading.Lock()

    def versions(self, languages: frozenset[str]) -> Mapping[str, str]:
        versions = {"sandbox": self._resolver.backend().name}
        for language in sorted(languages & LANGUAGES.keys()):
            toolchain = LANGUAGES[language].toolchain
            versions[toolchain.name] = self._resolver.toolchain(toolchain).version
        return versions

    def prepare(self, exercise: Exercise, fetch: bool) -> PreparedExercise:
        runner, environment = self._runner(exercise, fetch)
        return PreparedExercise(environment.fingerprint, tuple(runner.declared()))

    def tools(self, exercise: Exercise, fetch: bool) -> Mapping[str, str]:
        """The versions of what grades this exercise."""
        return self._runner(exercise, fetch)[1].versions

    def run(self, job: Job, stop: threading.Event | None = None) -> RawResult:
        """A host short of memory kills a sandbox's process first, whoever caused the shortage."""
        for _ in range(2):
            kills = oom_kills()
            result = self._run_once(job, stop)
            if oom_kills() == kills or not (result.stopped or result.exit_code):
                return result
        return replace(result, stopped=Status.MEMORY_LIMIT)

    def _run_once(self, job: Job, stop: threading.Event | None) -> RawResult:
        runner, environment = self._runner(job.exercise, job.fetch)
        files = {path: text for path, text in job.files.items() if job.exercise.may_write(path)}
        with self._resolver.sandbox(
            environment.view, job.limits, job.exercise.name, stop
        ) as sandbox:
            try:
                sandbox.write(job.exercise.graded_files(runner.fixed_files(), files))
                report = runner.test(sandbox, {p: t for p, t in files.items() if t != DELETED})
                result = RawResult(None, report.cases, report.output, report.exit_code)
            except CompileError as error:
                result = RawResult(Status.COMPILE_ERROR, (), str(error))
            except TamperedError as error:
                result = RawResult(Status.TAMPERED, (), str(error))
            except LimitExceededError as error:
                result = RawResult(error.status, (), error.output)
            return _portable(result, sandbox, environment)

    def _runner(self, exercise: Exercise, fetch: bool) -> tuple[Runner, BuildEnvironment]:
        with self._lock:
            ready = self._ready.get(exercise.digest)
        if ready and ready[1].exists():
            return ready
        if exercise.runner not in RUNNERS:
            raise BrokenExerciseError(f"No test runner is called {exercise.runner!r}.")
        environment = BuildEnvironment(self._resolver, fetch)
        ready = RUNNERS[exercise.runner](exercise, environment), environment
        with self._lock:
            self._ready[exercise.digest] = ready
        return ready


def _portable(result: RawResult, sandbox: Sandbox, environment: BuildEnvironment) -> RawResult:
    paths = {f"{sandbox.folder}/": "", sandbox.folder: ".", f"{sandbox.root}/out/": ""}
    paths |= {f"{mount.path}/": "…/" for mount in environment.view.mounts}
    cases = tuple(
        Case(case.name, case.outcome, normalize_output(case.message, paths, _MESSAGE_CHARACTERS))
        for case in result.cases
    )
    output = normalize_output(result.output, paths, _OUTPUT_CHARACTERS)
    return RawResult(result.stopped, cases, output, result.exit_code, sandbox.seconds)
