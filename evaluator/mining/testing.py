"""Pins a project's packages and runs its tests, as grading will."""

import asyncio
from dataclasses import replace
from datetime import datetime

from evaluator.digest import digest
from evaluator.exercise import Exercise, Files
from evaluator.grading import Grader
from evaluator.grading.expectations import reference_limits
from evaluator.grading.jobs import HEADROOM, RawResult
from evaluator.grading.local import LocalBackend, in_thread
from evaluator.runners.project import Pins, Project
from evaluator.toolchains import BuildEnvironment, ToolchainResolver

_SPARE_SECONDS = 20


class TestRuns:
    def __init__(self, resolver: ToolchainResolver) -> None:
        self._resolver, self._grader = resolver, Grader(backend=LocalBackend(resolver))
        self._pins: dict[str, asyncio.Future[Pins]] = {}
        self._usual_seconds: float | None = None

    async def pins(self, project: Project, date: datetime) -> Pins:
        """A day's commits with the same build files share them."""
        key = digest(project.runner, project.build_files, date.date().isoformat())
        if key not in self._pins:
            environment = BuildEnvironment(self._resolver)
            self._pins[key] = in_thread(lambda: project.pin(environment, date))
        return await asyncio.shield(self._pins[key])

    async def solved(self, exercise: Exercise) -> RawResult:
        files = exercise.reference or {}
        result = await self._grader.observe(exercise, files, reference_limits(exercise))
        if not result.stopped:
            self._usual_seconds = max(self._usual_seconds or 0, result.seconds)
        return result

    async def unsolved(self, exercise: Exercise, files: Files) -> RawResult:
        """Faulty code may never end, so it gets only a few times what sound code took."""
        limits = reference_limits(exercise)
        if self._usual_seconds is not None:
            limits = replace(limits, seconds=_SPARE_SECONDS + HEADROOM * self._usual_seconds)
        return await self._grader.observe(exercise, files, limits)
