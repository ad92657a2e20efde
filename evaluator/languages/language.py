"""All that the product knows of one language."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from evaluator.edits import Syntax
from evaluator.exercise import Files
from evaluator.runners.grammar import Grammar
from evaluator.runners.project import Project
from evaluator.runners.runner import Runner
from evaluator.toolchains import Toolchain

_RESULT_LINE = re.compile(rb"\bPASS\b[^\n/]*/")


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    syntax: Syntax
    toolchain: Toolchain
    runners: Mapping[str, type[Runner]]
    """By the name that an exercise gives, which no other language may use."""
    runner: str
    """For exercises in the Exercism layout."""
    flat_runner: str | None = None
    """For tasks of one prompt, one test file and one answer."""
    bare_runner: str | None = None
    """For tests that come with no build file, where `runner` needs one."""
    frameworks: Mapping[str, bytes] = field(default_factory=dict)
    """Where script tests are the default: a runner -> a regular expression that finds its tests."""
    test_path: Callable[[str], str] = str
    """Gives a flat task's test file a path at which the framework finds it."""
    projects: tuple[type[Project], ...] = ()
    """The kinds of real project that can be mined."""
    grammar: Grammar | None = None
    test_files: tuple[str, ...] = ()
    """Patterns of hidden tests, however an exercise lists them. `*` also matches `/`."""
    build_files: tuple[str, ...] = ()
    """Never editable."""
    default_build_files: Mapping[str, bytes] = field(default_factory=dict)
    """For an exercise that brings none."""
    new_files: tuple[str, ...] = ()
    """See `Exercise.new_files`."""
    suffix_aliases: Mapping[str, str] = field(default_factory=dict)
    """A suffix -> the one that it counts as in `new_files`."""
    caches: tuple[str, ...] = ()
    """Names of folders that its tools fill; `*/NAME` is any folder that holds a file NAME."""
    build_outputs: tuple[str, ...] = ()
    """Patterns of what its tools leave behind. Like caches, that is no part of an agent's edit."""
    helper_names: tuple[str, ...] = ()
    """Stems of the files in a flat suite's `tests/` that belong to no one task."""
    template: Path | None = None
    """A folder with the flat task that `new` writes: `prompt.md`, `test.txt` and `ref.txt`."""
    repair: Callable[[Files], tuple[Files, tuple[str, ...]]] | None = None
    """Gives the files with the language's usual slips put right, and the repairs' names."""
    note: Callable[[], str] | None = None
    """What `doctor` adds to the toolchain's line."""

    def __post_init__(self) -> None:
        named = (self.runner, self.flat_runner, self.bare_runner, *self.frameworks)
        for name in filter(None, (*named, *(kind.runner for kind in self.projects))):
            if name not in self.runners:
                raise ValueError(f"{name!r} is not among the runners of {self.name}")

    def is_test(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self.test_files)

    def is_build_file(self, path: str) -> bool:
        return path in self.build_files

    def framework_runner(self, test: bytes) -> str | None:
        """The runner of the framework that this file uses, unless it is a script."""
        found = (runner for runner, sign in self.frameworks.items() if re.search(sign, test))
        return None if _RESULT_LINE.search(test) else next(found, None)

    def runner_for(self, tests: Mapping[str, bytes], support: Mapping[str, bytes]) -> str:
        """For tests that come in no layout, and so may be of any kind."""
        if self.bare_runner and not any(map(self.is_build_file, support)):
            return self.bare_runner
        code = b"\n".join(tests.values())
        if self.flat_runner and _RESULT_LINE.search(code):
            return self.flat_runner
        return self.framework_runner(code) or self.runner

    def with_build_file(self, support: Mapping[str, bytes]) -> Mapping[str, bytes]:
        if any(map(self.is_build_file, support)):
            return support
        return {**self.default_build_files, **support}
