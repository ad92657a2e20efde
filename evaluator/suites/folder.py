"""Reads a suite's files for any layout, without leftovers and without leaving the suite."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from evaluator.errors import InputError

_STRAY = re.compile(
    r"""
      .*(~|\.sw[a-p]|\.bak|\.orig|\.rej|\.pyc|\.iml|:Zone\.Identifier) | \#.*\# | \.[\#_].*
    | \.~lock\..* | ~\$.* | \.DS_Store | Thumbs\.db | desktop\.ini | __MACOSX
    | \.git | \.idea | \.vscode | \.venv | \.gradle | node_modules | __pycache__
    | \.(pytest|mypy|ruff)_cache | \.ipynb_checkpoints | CMakeFiles | CMakeCache\.txt
    """,
    re.VERBOSE,
)
_BUILD_OUTPUT = re.compile(r"build|target|cmake-build-.*")

UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
"""Control characters, and bytes of a name that are not UTF-8: no id or message can hold them."""


class SuiteFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._contents: dict[bytes, bytes] = {}

    def subfolders(self, folder: Path) -> list[Path]:
        """The visible folders in a folder, which need not exist."""
        entries = _entries(folder) if folder.is_dir() else []
        return [path for path in entries if path.is_dir() and not path.name.startswith(".")]

    def files(self, folder: Path, skip: Collection[str] = ()) -> dict[str, bytes]:
        """Every file of one exercise, by relative path, but for the top entries in `skip`."""
        parents = (self.inside(_printable(folder)),)
        found = {}
        for top in _entries(folder):
            # Deeper down, `build` may well be a package of the exercise.
            if top.name not in skip and not (top.is_dir() and _BUILD_OUTPUT.fullmatch(top.name)):
                for path in self._walk(top, parents):
                    found[path.relative_to(folder).as_posix()] = self.read(path)
        return found

    def read(self, path: Path) -> bytes:
        """Equal contents are one object: each C++ exercise has the same 600 KB header."""
        data = self.inside(path).read_bytes()
        return self._contents.setdefault(data, data)

    def _walk(self, path: Path, parents: tuple[Path, ...]) -> Iterator[Path]:
        _printable(path)
        real = self.inside(path) if path.is_symlink() else parents[-1] / path.name
        if real in parents or not real.exists():
            raise InputError(f"The link {path} is broken or circular. Remove it.", "suite")
        if real.is_file():
            yield path
        elif real.is_dir() and not (real / "CACHEDIR.TAG").exists():
            for child in _entries(path):
                yield from self._walk(child, (*parents, real))

    def inside(self, path: Path) -> Path:
        """Where the path leads, which must be in the suite."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root):
            raise InputError(
                f"{path} is a link that leads out of the suite. Put a copy in its place.", "suite"
            )
        return real


def _printable(path: Path) -> Path:
    if UNPRINTABLE.search(path.name):
        raise InputError(f"{str(path)!r} has an unprintable name. Rename it.", "suite")
    return path


def is_stray(name: str) -> bool:
    return bool(_STRAY.fullmatch(name))


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_stray(path.name))
