"""Today's project, from which tasks are made by spoiling it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.exercise import Files
from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import passed_names
from evaluator.mining.candidates import Draft, Omission, Rejected, new_task, size_tag
from evaluator.mining.repository import Repository
from evaluator.mining.scrubbing import Scrub, Scrubber
from evaluator.mining.testing import TestRuns
from evaluator.project_task import ProjectTask
from evaluator.runners.project import Project
from evaluator.suites.mined import Task
from evaluator.suites.patches import write_patch
from evaluator.suites.snapshots import Snapshot
from evaluator.toolchains.host import error_summary
from evaluator.verdict import Case, CaseOutcome, Status


@dataclass(frozen=True)
class Baseline:
    project: Project
    runs: TestRuns
    scrub: Scrub
    task: Task
    snapshot: Snapshot
    exercise: ProjectTask
    result: RawResult
    """Of its tests, with no fault."""
    omissions: Sequence[Omission]

    @classmethod
    async def of(cls, project: Project, repository: Repository, runs: TestRuns) -> Self:
        def scrubbed(scrub: Scrub) -> tuple[Snapshot, ProjectTask]:
            files = scrub.files({**project.support, **project.source, **pins.support})
            snapshot = Snapshot(files, scrub.files(project.tests))
            return snapshot, task.exercise("project", snapshot)

        try:
            pins = await runs.pins(project, repository.tip.committed)
            task, scrubber = new_task(project, pins, repository.tip.id), Scrubber()
            scrub = scrubber.scrub((project.files, pins.support), [project.tests])
            scrub = await scrubber.for_tests(scrub, lambda each: runs.solved(scrubbed(each)[1]))
            snapshot, exercise = scrubbed(scrub)
            result = await runs.solved(exercise)
        except BrokenExerciseError as error:
            raise SetupError(f"The project's tests cannot be run. {error}") from None
        if result.stopped or not passed_names(result.cases):
            said = next((case.message for case in result.cases if case.message), result.output)
            why = error_summary(scrub.prose(said)) or result.stopped or "none was found"
            raise InputError(
                f"The project's tests don't pass in the sandbox, which has no network ({why}). "
                "Mend them, or mine a revision at which they pass."
            )
        omissions = [*scrub.omissions(), *repository.omissions(repository.tip.id)]
        return cls(project, runs, scrub, task, snapshot, exercise, result, omissions)

    async def failures(self, faulty: Files) -> list[Case]:
        """The tests that these source files make fail. Raises Rejected if there is none."""
        files = {path: self._scrubbed(path, text).decode() for path, text in faulty.items()}
        result = await self.runs.unsolved(self.exercise, files, self.result)
        if result.stopped is Status.COMPILE_ERROR:
            raise Rejected("The code no longer compiles or loads.")
        if result.stopped:
            raise Rejected(f"The tests end in `{result.stopped}`.")
        passed = passed_names(self.result.cases)
        failed = [c for c in result.cases if c.name in passed and c.outcome is CaseOutcome.FAILED]
        if not failed:
            raise Rejected("No test fails.")
        return failed

    async def draft(
        self, name: str, faulty: Files, word: Callable[[list[Case]], str], tags: Sequence[str]
    ) -> Draft:
        """The task of mending these files. `word` writes its instructions from what fails."""
        # Most faults go no further, so the first run makes do with the baseline's build.
        failures = await self.failures(faulty)
        sound = {path: self.snapshot.files[path] for path in faulty}
        fault = write_patch(sound, {p: self._scrubbed(p, text) for p, text in faulty.items()})
        task = self.task.model_copy(update={"fault": fault})
        expected = await self.runs.settle(task.exercise(name, self.snapshot))
        if not (failures := [case for case in failures if case.name in expected.to_fix]):
            raise Rejected("No test fails twice.")
        update = {
            "instructions": self.scrub.prose(word(failures)),
            "tags": [*tags, size_tag(list(faulty.values()))],
            "left_out": list(expected.left_out),
        }
        return Draft(task.model_copy(update=update), self.snapshot, self.omissions)

    def _scrubbed(self, path: str, text: str) -> bytes:
        """With the file's mode."""
        return self.scrub.files({path: type(self.snapshot.files[path])(text.encode())})[path]
