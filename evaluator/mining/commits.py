"""Tasks from history: the parent is the start, and the commit's tests are hidden."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from evaluator.errors import BrokenExerciseError, InputError
from evaluator.grading.expectations import Foreseen
from evaluator.grading.judging import Expectation, passed_names
from evaluator.grading.repo_tasks import failing, listed
from evaluator.mining.candidates import (
    HOLDS_THE_ANSWER,
    Candidate,
    Draft,
    Omission,
    Rejected,
    size_tag,
)
from evaluator.mining.commit_files import MOST_CHANGED_FILES, TOO_LARGE, CommitFiles
from evaluator.mining.copies import without_code
from evaluator.mining.describing import Describer
from evaluator.mining.history import Change, changes
from evaluator.mining.instructions import (
    build_changes,
    deletions,
    interface,
    is_release_note,
    new_tests,
    release_notes,
)
from evaluator.mining.layout import read_project
from evaluator.mining.messages import says_nothing, story
from evaluator.mining.repository import Repository
from evaluator.mining.scrubbing import Scrub
from evaluator.mining.testing import TestRuns, complaint
from evaluator.project_task import ProjectTask
from evaluator.runners.project import FileRole, Pins, Project, only
from evaluator.suites.mined import Task
from evaluator.verdict import CaseOutcome, Status

_NOTHING_TO_FIX = "No test fails before it and passes after."
_ONLY_BUILDS = "None of its own tests runs here, and the others only need its new build to load."
_SAYS_NOTHING = "Its message says nothing. --describe-with has a model write one."


@dataclass(frozen=True)
class Commits:
    repository: Repository
    today: Project
    runs: TestRuns
    describer: Describer | None
    since: datetime | None
    has_task: Callable[[str], bool]

    def candidates(self) -> Iterator[Candidate]:
        for change in changes(self.repository.history(), self._is_to_be_divided):
            commit = change.commit
            written = min(each.written for each in (commit, *change.merged))
            if (self.since is None or written >= self.since) and self.repository.is_ours(commit):
                name, label = _name(commit.id), f"{commit.id[:12]} {commit.subject}"
                examine = partial(self._examine, change)
                yield Candidate(name, commit.id, examine, label, self._by_its_paths(change))

    def _is_to_be_divided(self, change: Change) -> bool:
        """An earlier release made tasks of a branch's commits."""
        mined = any(self.has_task(_name(each.id)) for each in change.merged)
        return mined or self._by_its_paths(change) == TOO_LARGE

    def _by_its_paths(self, change: Change) -> str:
        """Why it makes no task, if that can be told before any file is read."""
        if not change.commit.parents:
            shallow = "This clone is shallow, and lacks its parent. Run `git fetch --unshallow`."
            return shallow if self.repository.is_shallow else "It has no parent."
        roles = list(map(self.today.role, self.repository.changed_paths(change.commit)))
        if FileRole.SOURCE not in roles:
            return "It changes no source file."
        tests_inside_source = not self.today.tests.keys() <= self.today.files.keys()
        if not (FileRole.TEST in roles or tests_inside_source):
            return "It changes no test."
        return TOO_LARGE if roles.count(FileRole.SOURCE) > MOST_CHANGED_FILES else ""

    async def _examine(self, change: Change) -> Draft:
        commit = change.commit
        message = story(await asyncio.to_thread(self.repository.messages, commit, *change.merged))
        if not any(map(is_release_note, self.repository.changed_paths(commit))):
            self._require_a_story(message)
        files = await asyncio.to_thread(self._files, change)
        notes = release_notes(files.before.support, files.after.support)
        self._require_a_story(message + notes.partition("\n")[2])
        pins = await self.runs.pins(files.after, commit.committed)
        trees = (files.before.files, files.after.files, pins.support, {"": message.encode()})
        tests = (files.before.tests, files.after.tests)
        scrub = await asyncio.to_thread(self.runs.scrubber.scrub, trees, tests)
        try:
            scrub, expected = await self._tested(files, pins, scrub)
        except (Rejected, BrokenExerciseError) as error:
            raise type(error)(scrub.prose(str(error))) from None
        task, snapshot = files.task(pins, scrub)
        exercise = self._exercise(files, pins, scrub)
        told = scrub.prose("\n\n".join(filter(None, [message, notes])))
        given = interface(exercise, task.tests)
        if self.describer:
            told = await self.describer.describe(told, _without_secrets(task, scrub), given)
        built = scrub.prose(build_changes(files.before.build_files, files.after.build_files))
        told, built = (without_code(text, files.answer) for text in (told, built))
        self._require_a_story(told)
        named = new_tests(files.own_tests.new_names(expected.names))
        parts = [told, built, given, deletions(files.deleted), named]
        tags = [
            "commit",
            *(["merge"] if change.merged else []),
            *(["deletes"] if files.deleted else []),
        ]
        update = {
            "instructions": "\n\n".join(filter(None, parts)) + "\n",
            "tags": [*tags, size_tag(list(exercise.stub.values()))],
            "left_out": list(expected.left_out),
        }
        omissions = [
            *scrub.omissions(),
            *self.repository.omissions(commit.id, files.after.files),
            *(Omission(path, HOLDS_THE_ANSWER) for path in files.copies),
        ]
        return Draft(task.model_copy(update=update), snapshot, omissions, expected)

    def _require_a_story(self, text: str) -> None:
        if not self.describer and says_nothing(text):
            raise Rejected(_SAYS_NOTHING, lasting=False)

    def _files(self, change: Change) -> CommitFiles:
        commit = change.commit
        try:
            after = read_project(self.repository.files(commit.id), self.runs.settings)
            before = type(after)(self.repository.files(commit.parents[0]))
        except InputError as error:
            raise Rejected(str(error), lasting=False) from None
        return CommitFiles.of(commit.id, before, after)

    def _exercise(self, files: CommitFiles, pins: Pins, scrub: Scrub) -> ProjectTask:
        return self.runs.exercise(_name(files.commit), *files.task(pins, scrub))

    async def _tested(
        self, files: CommitFiles, pins: Pins, scrub: Scrub
    ) -> tuple[Scrub, Expectation]:
        """The commit's own tests go first. They are few, and most commits get no further."""
        exercise = self._exercise(files, pins, scrub.keeping(scrub.found))
        if files.own_tests.files.issubset(files.after.test_files):
            exercise = exercise.with_options(only(files.own_tests.files))
        solved = await self.runs.solved(exercise)
        passed = passed_names(solved.cases)
        if solved.stopped not in (None, Status.COMPILE_ERROR):
            raise Rejected(f"With its reference, its tests end in `{solved.stopped}`.")
        if not solved.cases:
            # That is seldom the commit's fault: the toolchain may be too old or too new for it.
            raise BrokenExerciseError(
                f"Its tests don't run with its reference. {complaint(solved)}"
            )
        skipped = {case.name for case in solved.cases if case.outcome is CaseOutcome.SKIPPED}
        failed = {case.name for case in solved.cases} - passed - skipped
        if lacking := files.own_tests.lacking(passed, failed, skipped):
            why = next((c.message for c in solved.cases if c.name in lacking and c.message), "")
            raise Rejected(f"Its own tests fail or are skipped here: {listed(lacking)}. {why}")
        start = await self.runs.unsolved(exercise, exercise.stub, solved, for_certain=True)
        if not (fixed := passed - passed_names(start.cases)):
            raise Rejected(_NOTHING_TO_FIX)
        only_loads = fixed.isdisjoint(case.name for case in start.cases)
        new_build = files.before.build_files != files.after.build_files
        if only_loads and new_build and not files.own_tests.among(passed):
            raise Rejected(_ONLY_BUILDS)
        seen = Foreseen(untouched=failing([start], ()), passed=passed)
        scrub, expected = await self.runs.settle_scrubbed(
            scrub, partial(self._exercise, files, pins), seen
        )
        if lacking := files.own_tests.lacking(passed, passed & set(expected.left_out), set()):
            raise Rejected(f"Its own tests don't always pass: {listed(lacking)}.")
        if not fixed & expected.to_fix:
            raise Rejected(_NOTHING_TO_FIX)
        return scrub, expected


def _name(commit: str) -> str:
    return f"commit-{commit[:12]}"


def _without_secrets(task: Task, scrub: Scrub) -> Task:
    patches = {"reference": scrub.prose(task.reference), "tests": scrub.prose(task.tests)}
    return task.model_copy(update=patches)
