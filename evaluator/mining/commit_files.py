"""Divides a commit's files into a task's start, its reference and its hidden tests."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Self

from evaluator.grading.own_tests import OwnTests
from evaluator.mining.candidates import MOST_CHANGED_KB, Rejected, new_task
from evaluator.mining.copies import Run, holding, new_code
from evaluator.mining.scrubbing import Scrub
from evaluator.runners.project import FileRole, Pins, Project
from evaluator.suites.mined import Task
from evaluator.suites.patches import write_patch
from evaluator.suites.snapshots import Snapshot
from evaluator.tree import Overlay, Tree, TreeChanges, as_text, changes_between

MOST_CHANGED_FILES = 10
TOO_LARGE = (
    "It changes more source files than a prompt can show: the limit is "
    f"{MOST_CHANGED_FILES} files of {MOST_CHANGED_KB} kB in all."
)
_TELLING_RUNS = 5
"""Less new code than this can stand in another file by chance."""


@dataclass(frozen=True)
class CommitFiles:
    commit: str
    before: Project
    after: Project
    start: Tree
    """All but the tests."""
    change: TreeChanges
    own_tests: OwnTests
    answer: Set[Run]
    copies: list[str]
    """Files that had the answer already, and are not in `start`."""

    @classmethod
    def of(cls, commit: str, before: Project, after: Project) -> Self:
        """Raises Rejected if the files alone show that the commit makes no task."""
        own_tests = OwnTests.of(before.tests, after.tests)
        if not own_tests.files:
            raise Rejected("It changes no test.")
        # Its build files come first, for the packages that it adds. Its documents would tell.
        start = {p: data for p, data in before.support.items() if p not in before.build_files}
        start |= {**before.source, **after.build_files}
        start = {path: data for path, data in start.items() if path not in after.tests}
        gone = dict.fromkeys(before.source.keys() - after.files.keys())
        change = changes_between(start, Overlay(start, {**after.source, **gone}))
        if not change:
            raise Rejected("It changes only tests.")
        size = sum(len(data or start.get(path, b"")) for path, data in change.items())
        if len(change) > MOST_CHANGED_FILES or size > MOST_CHANGED_KB * 1000:
            raise Rejected(TOO_LARGE)
        old, new = (_texts(tree, change) for tree in (start, after.source))
        tests = (after.tests[path].decode(errors="replace") for path in own_tests.files)
        answer = new_code(new, (*old.values(), *tests))
        others = {p: data for p, data in start.items() if before.role(p) is FileRole.OTHER}
        found = holding(answer, others) if len(answer) >= _TELLING_RUNS else []
        copies = [path for path in found if path not in change]
        start = {path: data for path, data in start.items() if path not in copies}
        return cls(commit, before, after, start, change, own_tests, answer, copies)

    @property
    def deleted(self) -> list[str]:
        return [path for path, data in self.change.items() if data is None]

    def task(self, pins: Pins, scrub: Scrub) -> tuple[Task, Snapshot]:
        start = scrub.files({**self.start, **pins.support})
        old = {path: start[path] for path in self.change if path in start}
        new = scrub.files({path: data for path, data in self.change.items() if data is not None})
        older, hidden = scrub.files(self.before.tests), scrub.files(self.after.tests)
        patches = {"reference": write_patch(old, new), "tests": write_patch(older, hidden)}
        return new_task(self.after, pins, self.commit, **patches), Snapshot(start, older)


def _texts(tree: Tree, paths: TreeChanges) -> Mapping[str, str]:
    texts = {}
    for path in filter(tree.__contains__, paths):
        if (text := as_text(tree[path])) is None:
            raise Rejected(f"{path} is to be edited, but is a link or not UTF-8 text.")
        texts[path] = text
    return texts
