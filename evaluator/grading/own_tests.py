"""The tests that a commit adds or changes. Pure."""

import difflib
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

from evaluator.tree import Tree, changes_between

_FUNCTION = re.compile(
    r"\b(?:def|func|fn|fun|void|function|sub) +(?:\([^()]*\) *)?(\w+) *(?:\(|\{|$)"
)
_GOOGLE_TEST = re.compile(r"^TEST(?:_[FP])?\(\w+, *(\w+)\)")
_TITLE = re.compile(r"""(?<![\w.])(?:it|test)(?:\.\w+)*[( ]\s*(['"`])(.+?)\1\s*(?:,|do\b|\{)""")


@dataclass(frozen=True)
class OwnTests:
    """By what their files call them: a function's name, or a space and a title."""

    new: frozenset[str]
    changed: frozenset[str]
    """The new ones too."""
    files: frozenset[str]

    @classmethod
    def of(cls, before: Tree, after: Tree) -> Self:
        new, changed, files = set[str](), set[str](), set[str]()
        for path, data in changes_between(before, after).items():
            if data is None:
                continue
            files.add(path)
            old, now = (
                d.decode(errors="replace").splitlines() for d in (before.get(path, b""), data)
            )
            if not (
                declared := {n: names for n, line in enumerate(now) if (names := _names(line))}
            ):
                continue
            new |= set().union(*declared.values()).difference(*map(_names, old))
            for kind, _, _, start, end in difflib.SequenceMatcher(None, old, now).get_opcodes():
                first = next((n for n in range(start, end) if now[n].strip()), start)
                above = max((n for n in declared if n <= first), default=first)
                lines = range(above, end) if kind != "equal" else ()
                changed.update(*(declared[n] for n in lines if n in declared))
        return cls(frozenset(new), frozenset(changed | new), frozenset(files))

    def new_names(self, tests: Iterable[str]) -> list[str]:
        """Of these full names, as a solver may be told them: parameters would be answers."""
        names: list[str] = []
        for test in tests:
            found = _declared_as(test, self.new)
            titled = any(each.startswith(" ") for each in found)
            names += [test.partition(": ")[2] or test] if titled else found
        return list(dict.fromkeys(names))

    def among(self, tests: Iterable[str]) -> set[str]:
        """Of these full names."""
        return {test for test in tests if _declared_as(test, self.changed)}

    def lacking(self, counted: Set[str], failing: Set[str], skipped: Set[str]) -> set[str]:
        """The tests without which the task would not test what the commit does."""
        # A file or a package that doesn't load is a failed test of its name, and so is a program.
        paths = list(map(PurePosixPath, self.files))
        named = {*self.files, *(str(path.parent) for path in paths), *(p.stem for p in paths)}
        lacking = {t for t in failing if t in named or _declared_as(t, self.new)}
        if not self.among(counted):
            lacking |= self.among((*failing, *skipped))
        return lacking


def _names(line: str) -> set[str]:
    return {
        *_FUNCTION.findall(line),
        *_GOOGLE_TEST.findall(line),
        *(f" {title}" for _, title in _TITLE.findall(line)),
        *(f" {title}" for title in re.findall(r"\bfun `(.+?)`", line)),
    }


def _declared_as(test: str, declared: Set[str]) -> list[str]:
    ending = re.sub(r"^[\w.$]+\.(.* .*)\(\)$", r" \1", test)  # JUnit's, of a name with spaces.
    titles = [each for each in declared if each.startswith(" ") and ending.endswith(each)]
    words = re.findall(r"(?<![\w-])\w+(?![\w-]|\.\w{1,3}:)", test.partition("[")[0])
    return titles or [word for word in words if word in declared]
