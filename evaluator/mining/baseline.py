"""Today's project, from which tasks are made by spoiling it."""

import asyncio
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.exercise import Files
from evaluator.grading.expectations import Foreseen
from evaluator.grading.fail_fast import FEW_FILES, by_file, without_checks
from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import passed_names
from evaluator.mining.candidates import (
    HOLDS_THE_ANSWER,
    MOST_CHANGED_KB,
    Draft,
    Omission,
    Rejected,
    new_task,
    size_tag,
)
from evaluator.mining.copies import built_from, copies_of, unspoilt
from evaluator.mining.layout import command_advice
from evaluator.mining.repository import Repository
from evaluator.mining.scrubbing import Scrub
from evaluator.mining.survey import ANY_SETTING, advice
from evaluator.mining.testing import TestRuns, complaint, with_only
from evaluator.project_task import ProjectTask
from evaluator.runners.project import FileRole, Project, only
from evaluator.suites.mined import Task
from evaluator.suites.patches import write_patch
from evaluator.suites.snapshots import Snapshot
from evaluator.tree import Overlay, as_text
from evaluator.verdict import Case, CaseOutcome, Status

_NO_TABLE = re.compile(r"UndefinedTable|relation \S+ does not exist|no such table")
_NO_ROUTE = re.compile(
    r"(?i)getaddrinfo|resolve host|name resolution|service not known|no such host|UnknownHost"
)


@dataclass(frozen=True)
class Baseline:
    project: Project
    runs: TestRuns
    scrub: Scrub
    task: Task
    snapshot: Snapshot
    exercise: ProjectTask
    tools: tuple[Mapping[str, str], str]
    """See `TestRuns.tools`."""
    result: RawResult
    """Of its tests, with no fault."""
    omissions: Sequence[Omission]
    _needed: dict[frozenset[str], bool] = field(default_factory=dict)

    @classmethod
    async def of(
        cls, project: Project, repository: Repository, runs: TestRuns, settings: Path
    ) -> Self:
        """Runs its tests. A fault of set-up is raised with what `settings` could say of it."""

        def snapshot(scrub: Scrub) -> Snapshot:
            files = scrub.files({**project.support, **project.source, **pins.support})
            return Snapshot(files, scrub.files(project.tests))

        async def run(scrub: Scrub, tests: Collection[str] = ()) -> RawResult:
            if scrub.kept not in results:
                exercise = runs.exercise("project", task, snapshot(scrub))
                if (part := with_only(exercise, tests)) is not exercise:
                    return await runs.solved(part)
                results[scrub.kept] = await runs.surveyed(exercise)
            return results[scrub.kept]

        results: dict[frozenset[bytes], RawResult] = {}
        scrub = await asyncio.to_thread(runs.scrubber.scrub, [project.files], [project.tests])
        try:
            pins = await runs.pins(project, repository.tip.committed)
            task = new_task(project, pins, repository.tip.id)
            scrub = runs.scrubber.scrub((project.files, pins.support), [project.tests])
            tools = await runs.tools(runs.exercise("project", task, snapshot(scrub)))
            result = await run(scrub := await runs.scrubber.for_tests(scrub, run))
        except BrokenExerciseError as error:
            said = scrub.prose(f"The project's tests cannot be run. {error}")
            raise SetupError(_with_advice(said, settings)) from None
        if result.stopped or not passed_names(result.cases):
            said = "The project's tests don't pass in the sandbox, which has no network:"
            said = scrub.prose(f"{said}\n\n{complaint(result)}")
            raise InputError(_with_advice(said, settings))
        exercise = runs.exercise("project", task, sound := snapshot(scrub))
        omissions = [*scrub.omissions(), *repository.omissions(repository.tip.id, project.files)]
        return cls(project, runs, scrub, task, sound, exercise, tools, result, omissions)

    @cached_property
    def sources(self) -> Files:
        """The source files that a task may be about."""
        small = (
            p for p, data in self.project.source.items() if len(data) <= MOST_CHANGED_KB * 1000
        )
        return {path: text for path in small if (text := as_text(self.project.source[path]))}

    async def notices(self, faulty: Files, tests: Sequence[Case]) -> bool | None:
        """Whether a test fails, of these or beside them. None if the files don't compile."""
        held = by_file((case.name for case in tests), self.project.tests)
        # Where their names tell their files, the others need not run.
        paths, told = list(held), held.keys() <= set(self.project.test_files)
        for some in filter(None, [paths[:FEW_FILES], paths[FEW_FILES:]] if told else [paths]):
            result = await self._run(self.exercise.with_options(only(some) if told else {}), faulty)
            if result.stopped is Status.COMPILE_ERROR:
                return None
            passed = passed_names(result.cases)
            if self._broken(result) or not all(held[path] <= passed for path in some):
                return True
        return False

    async def failures(self, faulty: Files) -> list[Case]:
        """The tests that these source files make fail. Raises Rejected if there is none."""
        result = await self._run(self.exercise, faulty)
        if result.stopped is Status.COMPILE_ERROR:
            raise Rejected("The code no longer compiles or loads.")
        if result.stopped:
            raise Rejected(f"The tests end in `{result.stopped}`.")
        if not (failed := self._broken(result)):
            raise Rejected("No test fails.")
        return failed

    async def draft(
        self,
        name: str,
        faulty: Files,
        word: Callable[[list[Case]], str],
        tags: Sequence[str],
        failures: Sequence[Case] = (),
        parts: Sequence[Files] = (),
    ) -> Draft:
        """The task of mending these files. `word` writes its instructions from what fails.

        `failures` saves a run, if they are known. `parts` has the files with each of several faults
        alone, since a copy of one function shows the answer too.
        """
        found = [await asyncio.to_thread(self._copies, each) for each in parts or [faulty]]
        copies = frozenset[str]().union(*found)
        # Most faults go no further, so the first run makes do with the baseline's build.
        failures = failures or await self.failures(faulty)
        snapshot = await self._without(copies)
        sound = {path: self.snapshot.files[path] for path in faulty}
        fault = write_patch(sound, {p: self._scrubbed(p, text) for p, text in faulty.items()})
        task = self.task.model_copy(update={"fault": fault})
        seen = Foreseen(passed=passed_names(self.result.cases))
        expected = await self.runs.settle(self.runs.exercise(name, task, snapshot), seen)
        if not (failures := [case for case in failures if case.name in expected.to_fix]):
            raise Rejected("No test fails twice.")
        update = {
            "instructions": self.scrub.prose(word(failures)),
            "tags": [*tags, size_tag(list(faulty.values()))],
            "left_out": list(expected.left_out),
        }
        omissions = [*self.omissions, *(Omission(path, HOLDS_THE_ANSWER) for path in copies)]
        return Draft(task.model_copy(update=update), snapshot, omissions, expected)

    async def _run(self, exercise: ProjectTask, faulty: Files) -> RawResult:
        files = {path: self._scrubbed(path, text).decode() for path, text in faulty.items()}
        tests = without_checks(exercise)
        return await self.runs.unsolved(tests, files, self.result, for_certain=False)

    def _broken(self, result: RawResult) -> list[Case]:
        passed = passed_names(self.result.cases)
        return [c for c in result.cases if c.name in passed and c.outcome is CaseOutcome.FAILED]

    def _copies(self, faulty: Files) -> frozenset[str]:
        """The files that would show a solver the sound code, and so are to be left out."""
        project, found = self.project, set[str]()
        rest = Overlay({**self.snapshot.files, **self.snapshot.tests}, dict.fromkeys(faulty))
        for path, text in faulty.items():
            sound = self.snapshot.files[path].decode()
            telling = {p: rest[p] for p in unspoilt(path, sound, text, rest)}
            found.update(built_from(path, sound, rest, project.support), copies_of(sound, telling))
            found.update(p for p in telling if project.role(p) is FileRole.OTHER)
            found &= self.snapshot.files.keys() - project.build_files.keys()
            if needed := telling.keys() - found:
                raise Rejected(f"{min(needed)} shows the same code with no fault.")
        return frozenset(found)

    async def _without(self, copies: frozenset[str]) -> Snapshot:
        """Not merely hidden, since a solution could load them."""
        if not copies:
            return self.snapshot
        snapshot = Snapshot(
            Overlay(self.snapshot.files, dict.fromkeys(copies)), self.snapshot.tests
        )
        if copies not in self._needed:
            result = await self.runs.solved(self.runs.exercise("project", self.task, snapshot))
            self._needed[copies] = not passed_names(self.result.cases) <= passed_names(result.cases)
        if self._needed[copies]:
            raise Rejected(f"The tests need {min(copies)}, which holds the code with no fault.")
        return snapshot

    def _scrubbed(self, path: str, text: str) -> bytes:
        """With the file's mode."""
        return self.scrub.files({path: type(self.snapshot.files[path])(text.encode())})[path]


def _with_advice(fault: str, settings: Path) -> str:
    if "[test]" in fault:
        return f"{fault}\n\n{command_advice(settings)}"
    if _NO_TABLE.search(fault):
        first = "The database has no tables, so the command must run the migrations first."
        return f"{fault}\n\n{first} {command_advice(settings)}"
    if "Could not fetch" in fault and _NO_ROUTE.search(fault):
        return f"{fault}\n\nThis machine does not reach that host. Set up a mirror or a proxy."
    lines = advice(fault) or ANY_SETTING
    return f"{fault}\n\nMine another revision with --rev, or add to {settings}:\n\n{lines}"
