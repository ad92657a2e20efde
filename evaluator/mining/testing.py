"""Pins a project's packages, and has the grader run its tests."""

import asyncio
from dataclasses import replace
from datetime import datetime

from evaluator.digest import digest
from evaluator.exercise import Files
from evaluator.grading import Grader
from evaluator.grading.expectations import faulty_limits, reference_limits
from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import Expectation
from evaluator.grading.local import LocalBackend, in_thread
from evaluator.grading.repo_tasks import ReferenceFailsError
from evaluator.mining.candidates import Rejected
from evaluator.project_task import ProjectTask
from evaluator.runners.project import Pins, Project
from evaluator.sandbox import SandboxChoice
from evaluator.suites.masked import Masker
from evaluator.toolchains import BuildEnvironment, Progress, ToolchainResolver


class TestRuns:
    def __init__(self, jobs: int, sandbox: SandboxChoice, progress: Progress | None) -> None:
        self._resolver = ToolchainResolver(sandbox, progress)
        self._grader = Grader(sandbox=sandbox, backend=LocalBackend(self._resolver, jobs))
        self._pins: dict[str, asyncio.Future[Pins]] = {}

    async def pins(self, project: Project, date: datetime) -> Pins:
        """A day's commits with the same build files share them."""
        key = digest(project.runner, project.build_files, date.date().isoformat())
        if key not in self._pins:
            environment = BuildEnvironment(self._resolver)
            self._pins[key] = in_thread(lambda: project.pin(environment, date))
        return await asyncio.shield(self._pins[key])

    async def solved(self, task: ProjectTask) -> RawResult:
        return await self._grader.observe(task, task.reference or {}, reference_limits(task))

    async def unsolved(self, task: ProjectTask, files: Files, solved: RawResult) -> RawResult:
        return await self._grader.observe(task, files, faulty_limits(task, solved))

    async def settle(self, task: ProjectTask) -> Expectation:
        """Which tests count. The grader keeps these runs, for whoever is given the task."""
        masked = await asyncio.to_thread(Masker().masked, task)
        try:
            found = await self._grader.settle(masked)
        except ReferenceFailsError as error:
            raise Rejected(str(error)) from None
        restore = masked.masks.restore
        return replace(
            found,
            names=tuple(map(restore, found.names)),
            passing_before=frozenset(map(restore, found.passing_before or ())),
            left_out=tuple(map(restore, found.left_out)),
        )
