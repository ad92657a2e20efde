"""A task in a whole project."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

from evaluator.digest import digest
from evaluator.exercise import Exercise, Solution
from evaluator.masking import NO_MASKS, original
from evaluator.tree import Executable, Link, Tree, checksum


@dataclass(frozen=True)
class ProjectTask(Exercise):
    """A solver that can look around must find the place itself, and may edit any source file.

    So `stub`, which has the files that the reference changes, is a hint that only text formats
    get. `support` is the rest of the project, and `new_files` also says which of it is source.
    """

    repo_task: bool = True
    older_tests: Tree = field(default_factory=dict)
    """The tests from before the task, which solvers may read and run."""
    executable: tuple[str, ...] = ()
    """Those of the stub's and the reference's files that have that mode."""

    @cached_property
    def digest(self) -> str:
        task = self.unmasked
        trees = (task.tests, task.support, task.older_tests)
        rest = replace(task, tests={}, support={}, older_tests={})
        return digest(rest, [hex(checksum(tree)) for tree in trees])

    @cached_property
    def tested_digest(self) -> str:
        """The same before and after it is worded, so the runs that mined it serve to grade it."""
        bare = replace(self, instructions="", tags=(), tier=None, edit_format=None, left_out=None)
        return digest(bare.digest, self.masks)

    @property
    def unmasked(self) -> Self:
        if not self.masks:
            return self
        restore = self.masks.restore
        return replace(
            self,
            masks=NO_MASKS,
            instructions=restore(self.instructions),
            stub={path: restore(text) for path, text in self.stub.items()},
            reference=self.reference and {p: restore(text) for p, text in self.reference.items()},
            support=original(self.support),
            older_tests=original(self.older_tests),
            tests=original(self.tests),
            left_out=self.left_out and tuple(map(restore, self.left_out)),
        )

    def graded_files(
        self, fixed: Mapping[str, str | bytes], solution: Solution
    ) -> Mapping[str, str | bytes]:
        """A runner's fixed files win, unless they are source."""
        every = dict(fixed)
        for path, text in solution.items():
            if path not in fixed or self._is_source(path):
                if text is None:
                    every.pop(path, None)
                else:
                    every[path] = self._content(path, text)
        return every

    def as_graded(self, solution: Solution) -> Solution:
        """Not every edit format can delete. So a file that is to go is gone once it's empty."""
        to_go = self.stub.keys() - (self.stub if self.reference is None else self.reference).keys()
        return {p: text for p, text in solution.items() if p not in to_go or (text or "").strip()}

    def may_write(self, path: str) -> bool:
        return self._is_source(path) or super().may_write(path)

    def may_add(self, path: str) -> bool:
        return path in (self.reference or ()) or super().may_add(path)

    def _is_source(self, path: str) -> bool:
        return (
            path in self.support
            and self._matches_new_files(path)
            and not isinstance(self.support[path], Link)
        )

    @property
    def _read_only(self) -> Tree:
        return ChainMap(*cast("list[dict[str, bytes]]", [self.support, self.older_tests]))

    @property
    def _fixed(self) -> tuple[Tree, ...]:
        return self.tests, self.support, self.older_tests

    def _content(self, path: str, text: str) -> bytes:
        """An edit keeps a file's mode."""
        data = super()._content(path, text)
        runs = path in self.executable or isinstance(self.support.get(path), Executable)
        return Executable(data) if runs else data


@dataclass(frozen=True)
class SweBenchTask(ProjectTask):
    """It lists the tests that count, by the ids that SWE-bench's log parsers give them."""

    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
