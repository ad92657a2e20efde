"""Runs one job's tests on this machine."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from cachetools import LRUCache

from evaluator import folders
from evaluator.digest import digest
from evaluator.errors import BrokenExerciseError, SetupError
from evaluator.exercise import Exercise, Solution, present
from evaluator.grading.doubts import may_depend_on_time, may_need_tmp
from evaluator.grading.excerpts import with_excerpts
from evaluator.grading.feedback import normalize_output
from evaluator.grading.jobs import Job, PreparedExercise, RawResult, Turn
from evaluator.grading.prebuilding import Prebuilder
from evaluator.grading.sharing import Sharing
from evaluator.languages import LANGUAGES, RUNNERS
from evaluator.masking import Masks
from evaluator.runners.incremental import IncrementalRunner
from evaluator.runners.runner import (
    BrokenReportError,
    CompileError,
    LoadError,
    Report,
    Runner,
    TamperedError,
)
from evaluator.sandbox import LimitExceededError, Mount, Sandbox, SandboxChoice, StoppedError
from evaluator.sandbox.monitor import oom_kills
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from evaluator.verdict import Case, CaseOutcome, Status

_OUTPUT_CHARACTERS = 24_000
_MESSAGE_CHARACTERS = 2_400
_TRIES = 4

T = TypeVar("T")


@dataclass(frozen=True)
class _Ready:
    runner: Runner
    environment: BuildEnvironment
    resolver: ToolchainResolver
    """It knows which cached folders these two use."""

    @cached_property
    def prebuilder(self) -> Prebuilder | None:
        if isinstance(self.runner, IncrementalRunner):
            return Prebuilder(self.runner, self.environment)
        return None


class TestExecutor:
    """Blocking, and safe to call from many threads."""

    def __init__(self, resolver: ToolchainResolver) -> None:
        self._resolver = resolver
        self._ready: LRUCache[str, _Ready] = LRUCache(2048)
        self._lock = threading.Lock()

    def versions(self, languages: frozenset[str]) -> Mapping[str, str]:
        versions = {"sandbox": self._resolver.backend().name}
        for language in sorted(languages & LANGUAGES.keys()):
            toolchain = LANGUAGES[language].toolchain
            versions[toolchain.name] = self._resolver.toolchain(toolchain).version
        return versions

    def prepare(self, exercise: Exercise, fetch: bool) -> PreparedExercise:
        ready = self._with_runner(exercise, fetch, lambda ready: ready)
        fingerprint = digest(ready.environment.fingerprint, self._resolver.backend().name)
        return PreparedExercise(fingerprint, tuple(ready.runner.declared()))

    def tools(self, exercise: Exercise, fetch: bool) -> Mapping[str, str]:
        """The versions of what grades this exercise."""
        return self._with_runner(exercise, fetch, lambda ready: ready.environment.versions)

    def run(self, job: Job, stop: threading.Event | None = None) -> RawResult:
        """A host short of memory kills a sandbox's process first, whoever caused the shortage."""
        for _ in range(2):
            kills = oom_kills()
            result = self._with_runner(job.exercise, job.fetch, lambda r: self._run(r, job, stop))
            if not (result.stopped or result.exit_code) or oom_kills() == kills:
                return result
        return replace(result, stopped=Status.MEMORY_LIMIT)

    def _run(self, ready: _Ready, job: Job, stop: threading.Event | None) -> RawResult:
        """Under Landlock a `/tmp` is slow, so only a run that may have missed it gets one."""
        result = self._run_once(ready, job, stop)
        if self._resolver.backend().name == SandboxChoice.LANDLOCK and may_need_tmp(job, result):
            return self._run_once(ready, job, stop, needs_tmp=True)
        return result

    def _run_once(
        self, ready: _Ready, job: Job, stop: threading.Event | None, needs_tmp: bool = False
    ) -> RawResult:
        runner, environment = ready.runner, ready.environment
        exercise, masks = job.exercise.unmasked, job.exercise.masks
        given = {p: t and masks.restore(t) for p, t in job.files.items() if exercise.may_write(p)}
        repeat = job.schedule.turn is not Turn.FIRST
        view = replace(
            environment.view, warm=environment.warm, needs_tmp=needs_tmp, watch_stops=repeat
        )
        files, builder = exercise.as_graded(given), ready.prebuilder
        if job.incremental and builder and (prebuilt := builder.for_solution(files)):
            runner = builder.runner.reusing(prebuilt)
            view = replace(view, mounts=(*view.mounts, Mount(prebuilt.folder)))
        with Sharing(job.schedule, stop) as sharing:
            sharing.await_quiet()
            sandbox = self._resolver.sandbox(view, job.limits, job.exercise.name, stop)
            with sandbox, sharing.running(sandbox):
                result = _test(runner, sandbox, exercise, files)
                result = _portable(_masked(result, masks), sandbox, environment)
            starved = sharing.was_starved(sandbox) and may_depend_on_time(job, result)
        return replace(result, starved=starved)

    def _with_runner(self, exercise: Exercise, fetch: bool, work: Callable[[_Ready], T]) -> T:
        """Neither a result nor an error counts if the cache lost some of the runner meanwhile."""
        if exercise.runner not in RUNNERS:
            raise BrokenExerciseError(f"No test runner is called {exercise.runner!r}.")
        for _ in range(_TRIES):
            with self._lock:
                ready = self._ready.get(exercise.digest)
            resolver = ready.resolver if ready else self._resolver.tracking()
            try:
                if not ready:
                    environment = BuildEnvironment(resolver, fetch)
                    runner = RUNNERS[exercise.runner](exercise.unmasked, environment)
                    with self._lock:
                        ready = self._ready[exercise.digest] = _Ready(runner, environment, resolver)
                result = work(ready)
                if resolver.is_intact(recently=not _went_wrong(result)):
                    return result
            except StoppedError:
                raise
            except Exception:
                if resolver.is_intact():
                    raise
            with self._lock:
                self._ready.pop(exercise.digest, None)
        raise SetupError(f"Files keep vanishing from the cache in {folders.cache()}.")


def _went_wrong(result: object) -> bool:
    """Whether a file that has just been deleted could be to blame."""
    if not isinstance(result, RawResult):
        return False
    outcomes = {case.outcome for case in result.cases}
    return bool(result.stopped or result.exit_code) or outcomes != {CaseOutcome.PASSED}


def _masked(result: RawResult, masks: Masks) -> RawResult:
    cases = (
        Case(masks.hide(c.name), c.outcome, masks.hide_output(c.message)) for c in result.cases
    )
    return replace(result, cases=tuple(cases), output=masks.hide_output(result.output))


def _test(runner: Runner, sandbox: Sandbox, exercise: Exercise, files: Solution) -> RawResult:
    try:
        if runner.services and (started := sandbox.run("sh", "-c", runner.services)).code:
            raise BrokenExerciseError(f"Its `services` did not start. {started.output}")
        sandbox.write(exercise.graded_files(runner.fixed_files(), files))
        report = runner.test(sandbox, present(files))
    except LoadError as error:
        trace = with_excerpts(Report((), str(error), 1), exercise).output
        return RawResult(Status.COMPILE_ERROR, (), trace)
    except BrokenReportError as error:
        return RawResult(Status.INCOMPLETE, (), str(error))
    except CompileError as error:
        return RawResult(Status.COMPILE_ERROR, (), str(error))
    except TamperedError as error:
        return RawResult(Status.TAMPERED, (), str(error))
    except LimitExceededError as error:
        return RawResult(error.status, (), error.output)
    report = with_excerpts(report, exercise)
    return RawResult(
        None, report.cases, report.output, report.exit_code, suspicions=report.suspicions
    )


def _portable(result: RawResult, sandbox: Sandbox, environment: BuildEnvironment) -> RawResult:
    paths = {f"{sandbox.folder}/": "", sandbox.folder: ".", f"{sandbox.root}/out/": ""}
    paths |= {f"{mount.path}/": "…/" for mount in environment.view.mounts}
    cases = tuple(
        Case(case.name, case.outcome, normalize_output(case.message, paths, _MESSAGE_CHARACTERS))
        for case in result.cases
    )
    output = normalize_output(result.output, paths, _OUTPUT_CHARACTERS)
    return replace(result, cases=cases, output=output, seconds=sandbox.seconds)
