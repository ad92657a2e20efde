"""A real project, read from its own files: how it is built, and which files are its tests.

A language lists its kinds of project in `Language.projects`.
"""

import fnmatch
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import ClassVar

from evaluator.exercise import ProjectSettings
from evaluator.runners.project_runner import OWN_FOLDER, TEST_FILES
from evaluator.text import without_bom
from evaluator.toolchains import BuildEnvironment

ProjectFiles = Mapping[str, bytes]
"""Relative POSIX path -> content."""

_NOT_SOURCE = (
    *(f"{name}/*" for name in ("doc", "docs", "scripts", "tools", "bench", "benchmark")),
    *(f"*/{name}/*" for name in ("example", "examples", "benches", "benchmarks", "fuzz")),
    *(f"*/{name}/*" for name in ("vendor", "third_party", "node_modules", ".*")),
)


class FileRole(StrEnum):
    TEST = "test"
    """Tests, with their helpers and data. Hidden from solvers."""
    SOURCE = "source"
    """The code under test, which a solver may be asked to edit."""
    BUILD = "build"
    """Says how the project is built and tested, and with which packages. Never editable."""
    OTHER = "other"
    """Documents, examples, data and scripts."""


@dataclass(frozen=True)
class Pins:
    """What a suite stores so that every machine grades with the same packages."""

    support: ProjectFiles = field(default_factory=dict)
    """Joins a task's support files, and replaces those of the same path."""
    options: Mapping[str, str] = field(default_factory=dict)
    """For the runner."""


class Project(ABC):
    """One commit's files. In the patterns, `*` also matches `/`, and `*/` also matches the root."""

    runner: ClassVar[str]
    """The name of a `ProjectRunner` among its language's runners."""
    markers: ClassVar[tuple[str, ...]]
    """The project has one of these files."""
    source_patterns: ClassVar[tuple[str, ...]]
    test_file_patterns: ClassVar[tuple[str, ...]]
    """Files that hold tests."""
    test_patterns: ClassVar[tuple[str, ...]] = ()
    """The helpers and data of tests."""
    build_patterns: ClassVar[tuple[str, ...]]
    other_patterns: ClassVar[tuple[str, ...]] = _NOT_SOURCE
    """Code that is not under test."""
    settings: ClassVar[ProjectSettings] = ProjectSettings()
    """What the suite's `[project]` says."""

    def __init__(self, files: ProjectFiles) -> None:
        self.files = files

    @property
    @abstractmethod
    def language(self) -> str: ...

    @property
    def unknown_runner(self) -> str:
        """Why its tests need a `[test]` command, if its files alone show that they do."""
        return ""

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        """Takes the lock file's packages, or else the newest that there were at `date`.

        Blocks, and may use the network. Commits with the same build files can share the result.
        Raises BrokenExerciseError, with the way out, if the packages can't be had.
        By default the build files name exact versions themselves.
        """
        return Pins()

    def role(self, path: str) -> FileRole:
        if matches(path, self.build_patterns):
            return FileRole.BUILD
        if matches(path, (*self.test_patterns, *self.test_file_patterns)):
            return FileRole.TEST
        if matches(path, self.source_patterns) and not matches(path, self.other_patterns):
            return FileRole.SOURCE
        return FileRole.OTHER

    @cached_property
    def source(self) -> ProjectFiles:
        """Tests that stand inside a source file are cut out of it, and are in `tests` instead."""
        return self._having(FileRole.SOURCE)

    @cached_property
    def tests(self) -> ProjectFiles:
        return self._having(FileRole.TEST)

    @cached_property
    def support(self) -> ProjectFiles:
        """All that is neither in `source` nor in `tests`."""
        return self._having(FileRole.BUILD, FileRole.OTHER)

    @property
    def build_files(self) -> ProjectFiles:
        return self._having(FileRole.BUILD)

    @property
    def test_files(self) -> list[str]:
        """Those of `tests` that hold tests, and so can be given to `only`."""
        return sorted(path for path in self.tests if matches(path, self.test_file_patterns))

    @property
    def new_files(self) -> tuple[str, ...]:
        """For `Exercise.new_files`: source files, and nothing that could configure the tests."""
        barred = (*self.test_file_patterns, *self.test_patterns, *self.build_patterns)
        return (*self.source_patterns, *barring((*barred, *self.other_patterns)))

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return without_bom(self.files.get(path, b"").decode(errors="replace"))

    def _having(self, *roles: FileRole) -> ProjectFiles:
        return {path: data for path, data in self.files.items() if self.role(path) in roles}


def matches(path: str, patterns: Iterable[str]) -> bool:
    return bool(_compiled(tuple(patterns)).match(f"/{path}"))


@lru_cache(256)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    rooted = (each if each.startswith("*/") else f"/{each}" for each in patterns)
    return re.compile("|".join(map(fnmatch.translate, rooted)) or "(?!)")


def barring(patterns: Iterable[str]) -> tuple[str, ...]:
    """For `Exercise.new_files`: what forbids these files and our own."""
    barred = (*patterns, f"{OWN_FOLDER}/*")
    at_root = [pattern.removeprefix("*/") for pattern in barred]
    return tuple(f"!{pattern}" for pattern in dict.fromkeys((*barred, *at_root)))


def only(test_files: Iterable[str]) -> dict[str, str]:
    """Runner options that run these of `Project.test_files`, and as few others as can be."""
    return {TEST_FILES: "\n".join(sorted(test_files))}
