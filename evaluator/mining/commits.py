"""Tasks from history: the parent is the start, and the commit's tests are hidden."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from evaluator.errors import InputError
from evaluator.grading.judging import Expectation, is_clean, passed_names
from evaluator.languages import detect_project
from evaluator.mining.candidates import (
    MOST_CHANGED_KB,
    Candidate,
    Draft,
    Rejected,
    new_task,
    size_tag,
)
from evaluator.mining.describing import Describer
from evaluator.mining.instructions import (
    build_changes,
    cleaned_message,
    interface,
    new_test_names,
    release_notes,
)
from evaluator.mining.repository import Commit, Repository
from evaluator.mining.scrubbing import Scrub, Scrubber
from evaluator.mining.testing import TestRuns
from evaluator.project_task import ProjectTask
from evaluator.runners.project import FileRole, Project
from evaluator.suites.mined import Task
from evaluator.suites.patches import PatchError, write_patch
from evaluator.suites.snapshots import Snapshot

MOST_CHANGED_FILES = 10


@dataclass(frozen=True)
class Commits:
    repository: Repository
    today: Project
    runs: TestRuns
    describer: Describer | None
    scrubber: Scrubber = field(default_factory=Scrubber)

    def candidates(self, since: datetime | None) -> Iterator[Candidate]:
        for commit in self.repository.history():
            if since is None or commit.written >= since:
                name = f"commit-{commit.id[:12]}"
                yield Candidate(name, commit.id, partial(self._examine, commit))

    async def _examine(self, commit: Commit) -> Draft:
        before, after = await asyncio.to_thread(self._projects, commit)
        pins = await self.runs.pins(after, commit.committed)
        # Its build files come first, for the packages that it adds. Its documents would tell.
        kept = {
            p: data for p, data in before.support.items() if before.role(p) is not FileRole.BUILD
        }
        files = {**kept, **before.source, **after.build_files, **pins.support}
        message = cleaned_message(self.repository.message(commit))

        def scrubbed(scrub: Scrub) -> tuple[Task, Snapshot, ProjectTask]:
            snapshot = Snapshot(scrub.files(files), scrub.files(before.tests))
            task = new_task(
                after,
                pins,
                commit.id,
                reference=write_patch(scrub.files(before.source), scrub.files(after.source)),
                tests=write_patch(snapshot.tests, scrub.files(after.tests)),
            )
            try:
                return task, snapshot, task.exercise(f"commit-{commit.id[:12]}", snapshot)
            except PatchError as error:
                raise Rejected(f"{error}.") from None

        trees = (before.files, after.files, pins.support, {"": message.encode()})
        scrub = await asyncio.to_thread(self.scrubber.scrub, trees, (before.tests, after.tests))
        scrub = await self.scrubber.for_tests(scrub, lambda s: self.runs.solved(scrubbed(s)[2]))
        task, snapshot, exercise = scrubbed(scrub)
        try:
            expected = await self._fails_then_passes(exercise)
        except Rejected as reason:
            raise Rejected(scrub.prose(str(reason))) from None
        story = [scrub.prose(message), scrub.prose(release_notes(before.support, after.support))]
        given = interface(exercise, task.tests)
        if self.describer:
            patches = {"reference": scrub.prose(task.reference), "tests": scrub.prose(task.tests)}
            shown = task.model_copy(update=patches)
            story = [await self.describer.describe("\n\n".join(story), shown, given)]
        if not any(story):
            raise Rejected("It has no message.")
        built = scrub.prose(build_changes(before.build_files, after.build_files))
        named = new_test_names(task.tests, expected.names)
        update = {
            "instructions": "\n\n".join(filter(None, [*story, built, given, named])) + "\n",
            "tags": ["commit", size_tag(list(exercise.stub.values()))],
            "left_out": list(expected.left_out),
        }
        omissions = [*scrub.omissions(), *self.repository.omissions(commit.id, *commit.parents)]
        return Draft(task.model_copy(update=update), snapshot, omissions)

    def _projects(self, commit: Commit) -> tuple[Project, Project]:
        """Before and after, unless the files alone show that it makes no task."""
        if len(commit.parents) != 1:
            raise Rejected("It is a merge." if commit.parents else "It has no parent.")
        if FileRole.SOURCE not in map(self.today.role, self.repository.changed_paths(commit)):
            raise Rejected("It changes no source file.")
        try:
            after = detect_project(self.repository.files(commit.id))
            before = type(after)(self.repository.files(commit.parents[0]))
        except InputError as error:
            raise Rejected(str(error)) from None
        if not _changed(before.tests, after.tests):
            raise Rejected("It changes no test.")
        if not (changed := _changed(before.source, after.source)):
            raise Rejected("It changes only tests.")
        if gone := before.source.keys() - after.source.keys():
            raise Rejected(f"It deletes or moves {min(gone)}, which not every edit format can do.")
        size = sum(map(len, changed.values()))
        if len(changed) > MOST_CHANGED_FILES or size > MOST_CHANGED_KB * 1000:
            raise Rejected(
                f"It changes more source files than a prompt can show: the limit is "
                f"{MOST_CHANGED_FILES} files of {MOST_CHANGED_KB} kB in all."
            )
        return before, after

    async def _fails_then_passes(self, exercise: ProjectTask) -> Expectation:
        """Most commits go no further than the first two runs."""
        solved = await self.runs.solved(exercise)
        start = await self.runs.unsolved(exercise, exercise.stub, solved)
        fixed = passed_names(solved.cases) - passed_names(start.cases)
        if fixed or not is_clean(solved):
            expected = await self.runs.settle(exercise)
            if fixed & expected.to_fix:
                return expected
        raise Rejected("No test fails before it and passes after.")


def _changed(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path: data for path, data in after.items() if before.get(path) != data}
