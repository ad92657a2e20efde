"""All that the product knows of one language."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from evaluator.edits import Syntax
from evaluator.exercise import Files
from evaluator.runners.runner import Runner
from evaluator.toolchains import Toolchain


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
    test_files: tuple[str, ...] = ()
    """Patterns of hidden tests, however an exercise lists them. `*` also matches `/`."""
    build_files: tuple[str, ...] = ()
    """Never editable."""
    new_files: tuple[str, ...] = ()
    """See `Exercise.new_files`."""
    helper_names: tuple[str, ...] = ()
    """Stems of the files in a flat suite's `tests/` that belong to no one task."""
    template: Path | None = None
    """A folder with the flat task that `new` writes: `prompt.md`, `test.txt` and `ref.txt`."""
    repair: Callable[[Files], tuple[Files, tuple[str, ...]]] | None = None
    """Gives the files with the language's usual slips put right, and the repairs' names."""
    note: Callable[[], str] | None = None
    """What `doctor` adds to the toolchain's line."""

    def __post_init__(self) -> None:
        for name in filter(None, (self.runner, self.flat_runner)):
            if name not in self.runners:
                raise ValueError(f"{name!r} is not among the runners of {self.name}")

    def is_test(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self.test_files)

    def is_build_file(self, path: str) -> bool:
        return path in self.build_files
