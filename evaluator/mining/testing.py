"""Pins a project's packages, and has the grader run its tests."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import cast

from evaluator.digest import digest
from evaluator.exercise import Files
from evaluator.grading import Grader
from evaluator.grading.expectations import Foreseen, faulty_limits, reference_limits
from evaluator.grading.fail_fast import by_file
from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import Expectation, is_clean
from evaluator.grading.local import LocalBackend
from evaluator.grading.repo_tasks import ReferenceFailsError, failing
from evaluator.languages import RUNNERS
from evaluator.mining.candidates import Rejected
from evaluator.mining.scrubbing import Scrub, Scrubber
from evaluator.project_task import ProjectTask
from evaluator.runners.project import Pins, Project, only
from evaluator.sandbox import SandboxChoice
from evaluator.suites.masked import Masker
from evaluator.suites.mined import Task
from evaluator.suites.settings import SuiteSettings, apply_settings
from evaluator.suites.snapshots import Snapshot
from evaluator.threads import in_thread
from evaluator.toolchains import BuildEnvironment, Progress, ToolchainResolver
from evaluator.verdict import CaseOutcome


class TestRuns:
    def __init__(
        self, settings: SuiteSettings, jobs: int, sandbox: SandboxChoice, progress: Progress | None
    ) -> None:
        self.settings, self.scrubber = settings, Scrubber()
        self._resolver = ToolchainResolver(sandbox, progress)
        self.grader = Grader(sandbox=sandbox, backend=LocalBackend(self._resolver, jobs))
        self._pins: dict[str, asyncio.Future[Pins]] = {}
        self._failing_today: Collection[str] = ()

    async def pins(self, project: Project, date: datetime) -> Pins:
        """A day's commits with the same build files share them."""
        key = digest(project.runner, project.build_files, date.date().isoformat())
        if key not in self._pins:
            environment = BuildEnvironment(self._resolver)
            self._pins[key] = in_thread(lambda: project.pin(environment, date))
        return await asyncio.shield(self._pins[key])

    def exercise(self, name: str, task: Task, snapshot: Snapshot) -> ProjectTask:
        """As the suite will give it, but with no secret masked."""
        settings = self.settings.model_copy(update={"tasks": {}})
        return cast("ProjectTask", apply_settings(settings, [task.exercise(name, snapshot)], "")[0])

    async def as_loaded(self, name: str, task: Task, snapshot: Snapshot) -> ProjectTask:
        return await asyncio.to_thread(lambda: Masker().masked(self.exercise(name, task, snapshot)))

    async def tools(self, task: ProjectTask) -> tuple[Mapping[str, str], str]:
        """The versions of what runs its tests, and their command. Raises BrokenExerciseError."""
        environment = BuildEnvironment(self._resolver)
        runner = await in_thread(lambda: RUNNERS[task.runner](task, environment))
        runner.declared()
        return environment.versions, task.options.get("command") or getattr(runner, "command", "")

    async def surveyed(self, project: ProjectTask) -> RawResult:
        """Which tests count is settled for each task, so no failure here is repeated."""
        limits = reference_limits(project)
        result = await self.grader.observe(
            project, project.reference or {}, limits, believed=lambda _: True
        )
        self._failing_today = failing([result], ())
        return result

    async def solved(self, task: ProjectTask) -> RawResult:
        usual = partial(is_clean, left_out=self._failing_today)
        files, limits = task.reference or {}, reference_limits(task)
        return await self.grader.observe(task, files, limits, believed=usual)

    async def unsolved(
        self, task: ProjectTask, files: Files, solved: RawResult, *, for_certain: bool
    ) -> RawResult:
        """A run that only sorts candidates out is believed on a busy machine too."""
        limits = faulty_limits(task, solved)
        return await self.grader.observe(
            task, files, limits, believed=lambda result: not for_certain or is_clean(result)
        )

    async def settle(self, task: ProjectTask, seen: Foreseen) -> Expectation:
        """Which tests count. The grader keeps these runs, for whoever is given the task."""
        masked = await asyncio.to_thread(Masker().masked, task)
        try:
            seen = seen._replace(always=self._failing_today)
            found = await self.grader.settle(masked, foreseen=seen)
        except ReferenceFailsError as error:
            raise Rejected(str(error)) from None
        restore = masked.masks.restore
        return replace(
            found,
            names=tuple(map(restore, found.names)),
            passing_before=frozenset(map(restore, found.passing_before or ())),
            left_out=tuple(map(restore, found.left_out)),
        )

    async def settle_scrubbed(
        self, scrub: Scrub, task: Callable[[Scrub], ProjectTask], seen: Foreseen
    ) -> tuple[Scrub, Expectation]:
        """With no more of the project's secrets than its tests need."""
        if scrub.removed and self.scrubber.is_settled(scrub):
            with suppress(Rejected):
                expected = await self.settle(task(scrub), seen)
                none_lost = set(seen.passed) <= set(expected.names)
                if none_lost and self.scrubber.explains(expected.left_out):
                    return scrub, expected
        scrub = await self.scrubber.for_tests(
            scrub, lambda each, names: self.solved(with_only(task(each), names))
        )
        return scrub, await self.settle(task(scrub), seen)


def with_only(task: ProjectTask, tests: Collection[str]) -> ProjectTask:
    """With only the files of these tests, where their names tell."""
    files = by_file(tests, task.tests)
    narrow = files and "" not in files
    return task.with_options(only(files)) if narrow else task


def complaint(result: RawResult) -> str:
    """What a run in which nothing passed has to say."""
    failed = (case for case in result.cases if case.outcome is CaseOutcome.FAILED and case.message)
    said = next((f"{case.name}: {case.message}" for case in failed), result.output)
    return said.strip() or (f"They end in `{result.stopped}`." if result.stopped else "None ran.")
