"""An exercise as a plain value: it holds its files and no path of the host."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain

from evaluator.digest import added, digest
from evaluator.masking import NO_MASKS, Masks, original
from evaluator.text import without_surrogates

_TEMPLATE_SUFFIX = re.compile(r"\.(tpp|ipp|inl)$")
"""These count as `.hpp` files. Patterns of their own would change every C++ exercise's digest."""

Files = Mapping[str, str]
"""Relative POSIX path -> text."""

DELETED = "\0"
"""A solution to a whole project holds the stub and only those other files that it changed. This
text stands for one of those others that it deleted."""


@dataclass(frozen=True)
class Exercise:
    id: str
    """`language/name`."""
    runner: str
    """The name of the test runner, in `evaluator.languages`."""
    instructions: str
    stub: Files
    """The editable files. A task with no stub has one empty file, which names the answer."""
    tests: Mapping[str, bytes]
    """Hidden from solvers."""
    support: Mapping[str, bytes] = field(default_factory=dict)
    """Read-only: build files, data, given code. In the sandbox, but not in the prompt."""
    reference: Files | None = None
    """The complete set of editable files, solved."""
    reference_support: Mapping[str, bytes] = field(default_factory=dict)
    """Support files that replace the usual ones when the reference is graded."""
    new_files: tuple[str, ...] = ()
    """Patterns of the files that a solver may add; `!pattern` forbids. `*` also matches `/`."""
    options: Mapping[str, str] = field(default_factory=dict)
    """For the runner: `edition`, `command`, `report`."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """Fields of `Limits` that the suite sets."""
    verbatim: bool = False
    """The instructions are the whole first prompt, word for word."""
    edit_format: str | None = None
    """The suite's default."""
    tier: str | None = None
    tags: tuple[str, ...] = ()
    repo_task: bool = False
    """An existing project, some of whose tests pass already: verdicts say what was broken."""
    compile_only: bool = False
    """Known to have no tests: it passes when it compiles, and is flagged."""
    older_tests: Mapping[str, bytes] | None = added(None)
    """A whole project's tests from before the task, which solvers may read and run. With these,
    `new_files` also says which support files are source, and so editable."""
    left_out: tuple[str, ...] | None = added(None)
    """A repo task's tests that are known to fail with the reference, or to come and go. None if
    nobody has looked for them yet."""
    masks: Masks = added(NO_MASKS)
    """A project's secrets. Every other field holds their words, so no solver can be shown one."""

    @property
    def language(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]

    @cached_property
    def digest(self) -> str:
        return digest(self.unmasked)

    @property
    def unmasked(self) -> "Exercise":
        """For running the tests, and for nothing that a solver is shown."""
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
            older_tests=None if self.older_tests is None else original(self.older_tests),
            tests=original(self.tests),
            left_out=self.left_out and tuple(map(restore, self.left_out)),
        )

    @property
    def whole_project(self) -> bool:
        """A solver that can look around must find the place itself, and may edit any source file.
        The stub, which is what the reference changes, is then a hint that only text formats get."""
        return self.older_tests is not None

    def visible_files(self, files: Files) -> dict[str, bytes]:
        """All that a solver may look at, when the editable files stand at `files`."""
        written = {path: without_surrogates(text).encode() for path, text in files.items()}
        every = {**(self.older_tests or {}), **self.support, **written}
        return {path: data for path, data in every.items() if files.get(path) != DELETED}

    def graded_files(
        self, fixed: Mapping[str, str | bytes], files: Files
    ) -> dict[str, str | bytes]:
        """A solution's files among a runner's fixed ones, which win unless they are source."""
        edited = {p: text for p, text in files.items() if p in self.support and self.may_write(p)}
        every = {**files, **fixed, **edited}
        return {path: content for path, content in every.items() if content != DELETED}

    def may_write(self, path: str) -> bool:
        """Whether a solver may create, change or delete this file."""
        if path in self.stub:
            return True
        if self.whole_project and path in self.support:
            return self._matches_new_files(path)
        return self.may_add(path)

    def may_add(self, path: str) -> bool:
        fixed = chain(self.tests, self.support, self.older_tests or ())
        return self._matches_new_files(path) and not any(
            f"{path}/".startswith(f"{p}/") or p.startswith(f"{path}/") for p in fixed
        )

    def _matches_new_files(self, path: str) -> bool:
        names = (path, _TEMPLATE_SUFFIX.sub(".hpp", path))
        matching = [
            p for p in self.new_files if any(fnmatchcase(n, p.removeprefix("!")) for n in names)
        ]
        return bool(matching) and not any(p.startswith("!") for p in matching)
