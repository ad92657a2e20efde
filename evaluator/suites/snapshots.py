"""`project.zip`: a project's files at one commit, and at others as patches.

An archive keeps every byte and name through editors, version control and uploads.
"""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import InitVar, dataclass, field
from pathlib import Path
from typing import TypeVar

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.suites.patches import Changes, PatchError, is_storable, read_patch, write_patch

FILE = "project.zip"
FIRST = "first"
"""The name of the snapshot that is stored whole."""

_FILES, _TESTS, _HISTORY = "files/", "tests/", "history/"
_MOST_BYTES = 1 << 30
_Content = TypeVar("_Content")


@dataclass(frozen=True)
class Snapshot:
    files: Mapping[str, bytes]
    """All but the tests."""
    tests: Mapping[str, bytes]


@dataclass(eq=False)
class _Shared(Mapping[str, bytes]):
    """Files that many exercises have. Their digests cover this one field, and read no file."""

    files: InitVar[dict[str, bytes]]
    content: str = field(init=False)

    def __post_init__(self, files: dict[str, bytes]) -> None:
        self._files, self.content = files, digest(files)

    def __getitem__(self, path: str) -> bytes:
        return self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


@dataclass(frozen=True, eq=False)
class Overlay(Mapping[str, bytes]):
    """Files with a few changes, and no copy of the others."""

    base: Mapping[str, bytes]
    changes: Changes

    @classmethod
    def on(cls, files: Mapping[str, bytes], changes: Changes) -> "Overlay":
        if isinstance(files, Overlay):
            return cls(files.base, files.changes | changes) if changes else files
        return cls(files, changes)

    def __getitem__(self, path: str) -> bytes:
        data = self.changes[path] if path in self.changes else self.base[path]
        if data is None:
            raise KeyError(path)
        return data

    def __iter__(self) -> Iterator[str]:
        yield from (path for path in self.base if path not in self.changes)
        yield from (path for path, data in self.changes.items() if data is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)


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
        if not (patch := write_patch(_joined(self.named[nearest]), files)):
            return nearest
        name = digest(nearest, patch)[:12]
        if name not in self.named:
            self._append({f"{_HISTORY}{name}.patch": f"{nearest}\n{patch}".encode()})
            self._derive(name, nearest, patch)
        return name

    def _append(self, files: Mapping[str, bytes]) -> None:
        draft = self._path.with_name(f".{FILE}.tmp")
        draft.unlink(missing_ok=True)
        if self._path.exists():
            shutil.copyfile(self._path, draft)
        with zipfile.ZipFile(draft, "a") as archive:
            for path, data in sorted(files.items()):
                entry = zipfile.ZipInfo(path)
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        draft.replace(self._path)

    def _read(self) -> None:
        with zipfile.ZipFile(self._path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if sum(entry.file_size for entry in entries) > _MOST_BYTES:
                raise ValueError(f"it unpacks to more than {_MOST_BYTES >> 20} MB")
            if odd := [entry.filename for entry in entries if not is_storable(entry.filename)]:
                raise ValueError(f"{odd[0]!r} is no path inside the project")
            every = {entry.filename: archive.read(entry) for entry in entries}
        self.named[FIRST] = Snapshot(*(_Shared(_under(every, top)) for top in (_FILES, _TESTS)))
        waiting: dict[str, list[tuple[str, str]]] = {}
        for path, data in _under(every, _HISTORY).items():
            earlier, _, patch = data.decode().partition("\n")
            waiting.setdefault(earlier, []).append((path.removesuffix(".patch"), patch))
        ready = [FIRST]
        for earlier in ready:
            for name, patch in waiting.pop(earlier, ()):
                self._derive(name, earlier, patch)
                ready.append(name)

    def _derive(self, name: str, earlier: str, patch: str) -> None:
        start = self.named[earlier]
        try:
            changes = read_patch(_joined(start), patch)
        except PatchError as error:
            raise ValueError(f"{_HISTORY}{name}.patch: {error}") from None
        self.named[name] = Snapshot(
            Overlay.on(start.files, _under(changes, _FILES)),
            Overlay.on(start.tests, _under(changes, _TESTS)),
        )


def _joined(snapshot: Snapshot) -> dict[str, bytes]:
    parts = ((_FILES, snapshot.files), (_TESTS, snapshot.tests))
    return {top + path: data for top, files in parts for path, data in files.items()}


def _under(files: Mapping[str, _Content], top: str) -> dict[str, _Content]:
    return {path.removeprefix(top): data for path, data in files.items() if path.startswith(top)}
