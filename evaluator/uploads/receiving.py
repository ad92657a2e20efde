"""Writes an upload to disk piece by piece. It makes plain files and folders, and nothing else."""

import errno
import hashlib
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evaluator.digest import digest
from evaluator.errors import EvaluatorError, InputError
from evaluator.paths import is_plain_relative
from evaluator.suites.folder import UNPRINTABLE
from evaluator.uploads.sources import DIGEST, PREFIX, uploads_dir

MOST_ENTRIES = 50_000
"""Files and folders together."""
_LONGEST_PATH = 1024
_DEEPEST = 32
_BLOCK = 4096
_IN_USE_SECONDS = 3600
_ABANDONED_SECONDS = 86_400


class TooLargeError(EvaluatorError):
    """An upload is over a limit."""


class Receiver:
    """One upload. Every method blocks."""

    def __init__(self, name: str, size: int) -> None:
        """`size` is the bytes of all its files: more are refused, and so are fewer."""
        if len(_parts(name, "name")) > 1:
            raise InputError(f"The name {name[:80]!r} is a path. Give its last part.", "name")
        self._name = name
        self._missing = size
        self._hashes: dict[str, hashlib._Hash] = {}
        self._folders: set[tuple[str, ...]] = set()
        self._last: str | None = None
        # A cancelled call discards while its last step may still be at work in another thread.
        self._lock = threading.Lock()
        with _disk():
            uploads_dir().mkdir(parents=True, exist_ok=True)
            self._files = Path(tempfile.mkdtemp(prefix="partial-", dir=uploads_dir()))

    def write(self, pieces: Iterable[tuple[str, bytes]]) -> None:
        """A piece is a path in the folder, or "" for a lone file, and that file's next bytes."""
        with self._lock, _disk():
            for path, data in pieces:
                self._missing -= len(data)
                if self._missing < 0:
                    raise TooLargeError("The upload holds more bytes than its `size` says.")
                target = self._files.joinpath(self._name, *(_parts(path, "path") if path else ()))
                if path != self._last:
                    self._begin(path, target)
                with target.open("ab") as file:
                    file.write(data)
                self._hashes[path].update(data)

    def finish(self) -> str:
        """The upload's source. It appears whole or not at all."""
        if self._missing:
            raise InputError(f"The upload lacks {self._missing} bytes of its `size`.", "size")
        if not self._hashes:
            raise InputError("The upload holds no file.", "pieces")
        name = digest(self._name, {path: each.hexdigest() for path, each in self._hashes.items()})
        with self._lock, _disk():
            try:
                self._files.rename(uploads_dir() / name)
            except OSError:
                if not (uploads_dir() / name).is_dir():
                    raise
                os.utime(uploads_dir() / name)
        return PREFIX + name

    def discard(self) -> None:
        with self._lock:
            shutil.rmtree(self._files, ignore_errors=True)

    def _begin(self, path: str, target: Path) -> None:
        parts = tuple(path.split("/"))
        self._folders.update(parts[:end] for end in range(1, len(parts)))
        if len(self._hashes) + len(self._folders) >= MOST_ENTRIES:
            raise TooLargeError(f"An upload may hold {MOST_ENTRIES} files and folders at most.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch(exist_ok=False)
        except (FileExistsError, NotADirectoryError):
            message = f"{path[:200]!r} clashes with an earlier path. Send each file once, in order."
            raise InputError(message, "path") from None
        self._hashes[path], self._last = hashlib.sha256(), path


def stored_bytes() -> int:
    """The disk that finished uploads take. On the way, removes what dead servers left half done."""
    total = 0
    for holder in uploads_dir().glob("*"):
        with suppress(OSError):
            if DIGEST.fullmatch(holder.name):
                total += _size(holder)
            elif holder.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(holder)
    return total


def make_room(most_bytes: int, needed: Container[str]) -> bool:
    """Removes uploads until they take no more than this, least recently used first. It spares
    those used in the last hour, and those whose digests are `needed`."""
    excess = stored_bytes() - most_bytes
    with suppress(OSError):
        for used, holder in sorted(
            (each.stat().st_mtime, each) for each in uploads_dir().glob("*")
        ):
            spare = DIGEST.fullmatch(holder.name) and holder.name not in needed
            if excess > 0 and spare and used < time.time() - _IN_USE_SECONDS:
                excess -= _size(holder)
                del _sizes[holder]
                # At one stroke, so that nobody loads a part of it.
                shutil.rmtree(holder.rename(holder.with_name(f"partial-{holder.name}")))
    return excess <= 0


_sizes: dict[Path, int] = {}
"""A finished upload never changes, so it is measured once."""


def _size(holder: Path) -> int:
    if holder not in _sizes:
        _sizes[holder] = sum(
            max(Path(folder, name).stat().st_size, _BLOCK)
            for folder, inner, files in os.walk(holder)
            for name in (*inner, *files)
        )
    return _sizes[holder]


def _parts(path: str, field: str) -> list[str]:
    parts = path.split("/", _DEEPEST)
    if (
        len(path.encode()) > _LONGEST_PATH
        or len(parts) > _DEEPEST
        or any(len(part.encode()) > 255 for part in parts)
    ):
        raise InputError(f"The {field} {path[:80]!r}... is too long or too deep.", field)
    if UNPRINTABLE.search(path) or not is_plain_relative(path):
        message = (
            f"The {field} {path[:200]!r} must be relative and printable, without . or .. in it."
        )
        raise InputError(message, field)
    return parts


@contextmanager
def _disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = TooLargeError if error.errno in (errno.ENOSPC, errno.EDQUOT) else EvaluatorError
        raise kind(f"The server cannot store the upload: {error.strerror}.") from None
