"""Makes and finds the build of a task's untouched project. See `runners/incremental.py`."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from evaluator.errors import BrokenExerciseError, SetupError
from evaluator.exercise import Solution
from evaluator.grading.version import worker_version
from evaluator.runners.incremental import IncrementalRunner, Prebuilt
from evaluator.runners.project_runner import NO_CHECKS, TEST_FILES
from evaluator.sandbox import SandboxChoice
from evaluator.toolchains import BuildEnvironment


class Prebuilder:
    def __init__(self, runner: IncrementalRunner, environment: BuildEnvironment) -> None:
        self.runner, self._environment = runner, environment

    def for_solution(self, files: Solution) -> Prebuilt | None:
        """Compiled code holds its own path, and only under bubblewrap is that the same in each
        sandbox. A cache that can't be written costs only the reuse."""
        if self._environment.sandbox_name == SandboxChoice.BUBBLEWRAP:
            stub, what = self.runner.exercise.stub, "a build of the untouched project"
            differing = (p for p in {*files, *stub} if p not in stub or files.get(p) != stub[p])
            with suppress(SetupError):
                folder = self._environment.build_private("prebuilt", self._key, what, self._make)
                return Prebuilt(folder, frozenset(differing))
        return None

    @cached_property
    def _key(self) -> object:
        """The same whichever of its tests are chosen."""
        task = self.runner.exercise
        options = {k: v for k, v in task.options.items() if k not in (TEST_FILES, NO_CHECKS)}
        return replace(task, options=options).tested_digest, worker_version()

    def _make(self, folder: Path) -> None:
        """A build that meets a limit leaves nothing to reuse, and is not tried again."""
        runner, task = self.runner, self.runner.exercise
        building = self._environment.build_sandbox(folder, task.name)
        with suppress(BrokenExerciseError), building as sandbox:
            sandbox.write(task.graded_files(runner.fixed_files(), task.stub))
            runner.prebuild(sandbox, folder)
