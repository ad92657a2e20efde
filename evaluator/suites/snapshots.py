"""`project.zip`: a project's files at one commit, and at others as patches.

An archive keeps every byte and name through editors, version control and uploads.
"""

import shutil
import stat
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.suites.mined_migration import format_1_changes, is_of_format_1
from evaluator.suites.patches import (
    Patch,
    apply_patches,
    is_storable,
    read_patch,
    write_patch,
)
from evaluator.tree import (
    Executable,
    Link,
    Overlay,
    SharedTree,
    Tree,
    TreeChanges,
    changes_between,
    mode_of,
)

FILE = "project.zip"
FIRST = "first"
"""The name of the snapshot that is stored whole."""

_FILES, _TESTS, _HISTORY = "files/", "tests/", "history/"
_MOST_BYTES = 1 << 30
_Content = TypeVar("_Content")


@dataclass(frozen=True)
class Snapshot:
    files: Tree
    """All but the tests."""
    tests: Tree


class Snapshots:
    """By name. The file need not exist before the first is added."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.named: dict[str, Snapshot] = {}
        try:
            if path.exists():
                self._read()
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise InputError(
                f"{path} is damaged ({error}). Restore it, or mine into a new folder.", "suite"
            ) from None

    def add(self, snapshot: Snapshot) -> str:
        """Its name. The archive is replaced in one step, so an interruption loses nothing."""
        files = _joined(snapshot)
        if not self.named:
            self._append(files)
            self.named[FIRST] = snapshot
            return FIRST

        def distance(name: str) -> int:
            return sum(
                len(data) + 1 for _, data in files.items() ^ _joined(self.named[name]).items()
            )

        nearest = min({FIRST, next(reversed(self.named))}, key=lambda name: (distance(name), name))
        start = _joined(self.named[nearest])
        if not (patch := write_patch(start, files)):
            return nearest
        name = digest(nearest, patch)[:12]
        if name not in self.named:
            self._append({f"{_HISTORY}{name}.patch": f"{nearest}\n{patch}".encode()})
            self._derive(name, nearest, changes_between(start, files))
        return name

    def _append(self, files: Tree) -> None:
        draft = self._path.with_name(f".{FILE}.tmp")
        draft.unlink(missing_ok=True)
        if self._path.exists():
            shutil.copyfile(self._path, draft)
        with zipfile.ZipFile(draft, "a") as archive:
            for path, data in sorted(files.items()):
                entry = zipfile.ZipInfo(path)
                entry.external_attr = int(mode_of(data), 8) << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        draft.replace(self._path)

    def _read(self) -> None:
        with zipfile.ZipFile(self._path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if sum(entry.file_size for entry in entries) > _MOST_BYTES:
                raise ValueError(f"it unpacks to more than {_MOST_BYTES >> 20} MB")
            if odd := [entry.filename for entry in entries if not is_storable(entry.filename)]:
                raise ValueError(f"{odd[0]!r} is no path inside the project")
            every = {entry.filename: _file(archive, entry) for entry in entries}
        self.named[FIRST] = Snapshot(*(SharedTree(_under(every, top)) for top in (_FILES, _TESTS)))
        self._read_history(every)

    def _read_history(self, every: Tree) -> None:
        """A patch's first line names the snapshot that it applies to."""
        waiting: dict[str, list[tuple[str, str]]] = {}
        for path, data in _under(every, _HISTORY).items():
            earlier, _, text = data.decode().partition("\n")
            waiting.setdefault(earlier, []).append((path.removesuffix(".patch"), text))
        starts: dict[str, Tree | int] = {FIRST: every}
        steps: list[tuple[str, str]] = []
        patches: list[tuple[Tree | int, Patch]] = []
        ready = [FIRST]
        for earlier in ready:
            for name, text in waiting.pop(earlier, ()):
                ready.append(name)
                if is_of_format_1(text) and not isinstance(start := starts[earlier], int):
                    self._derive(name, earlier, changes := format_1_changes(start, text))
                    starts[name] = Overlay.on(start, changes)
                else:
                    starts[name] = len(patches)
                    steps.append((name, earlier))
                    patches.append((starts[earlier], read_patch(text)))
        for (name, earlier), changes in zip(steps, apply_patches(patches), strict=True):
            self._derive(name, earlier, changes)

    def _derive(self, name: str, earlier: str, changes: TreeChanges) -> None:
        start = self.named[earlier]
        self.named[name] = Snapshot(
            Overlay.on(start.files, _under(changes, _FILES)),
            Overlay.on(start.tests, _under(changes, _TESTS)),
        )


def _file(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    mode, data = entry.external_attr >> 16, archive.read(entry)
    return Link(data) if stat.S_ISLNK(mode) else Executable(data) if mode & stat.S_IXUSR else data


def _joined(snapshot: Snapshot) -> dict[str, bytes]:
    parts = ((_FILES, snapshot.files), (_TESTS, snapshot.tests))
    return {top + path: data for top, files in parts for path, data in files.items()}


def _under(files: Mapping[str, _Content], top: str) -> dict[str, _Content]:
    return {path.removeprefix(top): data for path, data in files.items() if path.startswith(top)}
