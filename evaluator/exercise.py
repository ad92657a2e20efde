"""An exercise as a plain value: it holds its files and no path of the host."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from posixpath import splitext
from typing import Self

from evaluator.digest import added, digest
from evaluator.findings import Audit
from evaluator.masking import NO_MASKS, Masks
from evaluator.text import without_surrogates
from evaluator.tree import Overlay, Tree

_SMALL_CHARACTERS = 10_000

Files = Mapping[str, str]
"""Relative POSIX path -> text."""

Solution = Mapping[str, str | None]
"""The stub's files that it kept, and any other that it added or changed. None stands for a file
of a project, outside the stub, that it deleted."""


def present(solution: Solution) -> Files:
    return {path: text for path, text in solution.items() if text is not None}


@dataclass(frozen=True)
class ProjectSettings:
    """A suite's `[project]` table."""

    source: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    runtime: str = ""
    """The version of the language's toolchain."""
    args: tuple[str, ...] = ()
    """For the built-in test runner."""
    env: Mapping[str, str] = field(default_factory=dict)
    services: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True)
class Exercise:
    id: str
    """`language/name`."""
    runner: str
    """The name of the test runner, in `evaluator.languages`."""
    instructions: str
    stub: Files
    """The editable files. A task with no stub has one empty file, which names the answer."""
    tests: Tree
    """Hidden from solvers."""
    support: Tree = field(default_factory=dict)
    """Read-only: build files, data, given code. In the sandbox, but not in the prompt."""
    reference: Files | None = None
    """The complete set of editable files, solved."""
    reference_support: Tree = field(default_factory=dict)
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
    left_out: tuple[str, ...] | None = added(None)
    """A repo task's tests that are known to fail with the reference, or to come and go. None if
    nobody has looked for them yet."""
    masks: Masks = added(NO_MASKS)
    """A project's secrets. Every other field holds their words, so no solver can be shown one."""
    project: ProjectSettings = added(ProjectSettings())
    suffix_aliases: Mapping[str, str] = field(default_factory=dict, compare=False)
    """A suffix -> the one that it counts as in `new_files`. It follows from the language."""
    audit: Audit | None = field(default=None, compare=False)
    """No digest covers it, so auditing a suite changes no run's conditions."""

    @property
    def all_tags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.tags, *(self.audit.tags if self.audit else ()))))

    @property
    def language(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]

    @cached_property
    def digest(self) -> str:
        return digest(self)

    @property
    def tested_digest(self) -> str:
        """Covers at least all that decides what its tests report."""
        return self.digest

    @property
    def unmasked(self) -> "Exercise":
        """For running the tests, and for nothing that a solver is shown."""
        return self

    def visible_files(self, solution: Solution) -> Tree:
        """All that a solver may look at, once it has made this solution. Nothing is copied."""
        changes = {p: None if t is None else self._content(p, t) for p, t in solution.items()}
        return Overlay(self._read_only, changes)

    def as_graded(self, solution: Solution) -> Solution:
        return solution

    def graded_files(
        self, fixed: Mapping[str, str | bytes], solution: Solution
    ) -> Mapping[str, str | bytes]:
        """A solution's files among a runner's fixed ones, which win."""
        return {**present(solution), **fixed}

    def solution(self, before: Solution, after: Files) -> Solution:
        """Given what an edit left of the files that were present."""
        return {**{path: None for path in before if path in self.support}, **after}

    def may_write(self, path: str) -> bool:
        """Whether a solver may create, change or delete this file."""
        return path in self.stub or self.may_add(path)

    def may_add(self, path: str) -> bool:
        """No fixed file may be in its way."""
        return (
            self._matches_new_files(path)
            and path not in self._fixed_folders
            and not any(p in tree for p in (path, *_folders_of(path)) for tree in self._fixed)
        )

    def is_small(self, solution: Solution) -> bool:
        """Whether all that there is to read of it, with this solution, fills only a few pages."""
        if self.repo_task or self.support:
            return False
        parts = (self.stub, self.tests, self.reference or {}, present(solution))
        size = sum(len(content) for part in parts for content in part.values())
        return len(self.instructions) + size < _SMALL_CHARACTERS

    def with_options(self, options: Mapping[str, str]) -> Self:
        """For its runner, beside those that it has."""
        return replace(self, options={**self.options, **options})

    @property
    def _read_only(self) -> Tree:
        return self.support

    @property
    def _fixed(self) -> tuple[Tree, ...]:
        return self.tests, self.support

    @cached_property
    def _fixed_folders(self) -> frozenset[str]:
        deepest = {path.rpartition("/")[0] for path in chain(*self._fixed)}
        return frozenset(chain(deepest, *map(_folders_of, deepest)))

    def _content(self, path: str, text: str) -> bytes:
        return without_surrogates(text).encode()

    def _matches_new_files(self, path: str) -> bool:
        stem, suffix = splitext(path)
        names = {path, stem + self.suffix_aliases.get(suffix, suffix)}
        allowed, forbidden = _compiled(self.new_files)
        return any(map(allowed.match, names)) and not any(map(forbidden.match, names))


def matches_patterns(path: str, patterns: tuple[str, ...]) -> bool:
    """Patterns as in `Exercise.new_files`."""
    allowed, forbidden = _compiled(patterns)
    return bool(allowed.match(path)) and not forbidden.match(path)


def _folders_of(path: str) -> Iterable[str]:
    return (path[: slash.start()] for slash in re.finditer("/", path))


@lru_cache(256)
def _compiled(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    """One expression for those that allow, and one for those that forbid."""
    allowed = (pattern for pattern in patterns if not pattern.startswith("!"))
    forbidden = (pattern[1:] for pattern in patterns if pattern.startswith("!"))
    return [re.compile("|".join(map(fnmatch.translate, g)) or "(?!)") for g in (allowed, forbidden)]
