"""A sandbox's files, reached from outside. What is in there is not trusted: no link is followed."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from evaluator.tree import Executable, Link, Tree

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_CHUNK = 1 << 20


class SandboxFiles:
    def __init__(self, folder: str, owner: int | None) -> None:
        # The descriptor keeps a tmpfs readable after its sandbox has died.
        self._root = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self._owner = owner

    def close(self) -> None:
        os.close(self._root)

    def is_full(self) -> bool:
        return os.fstatvfs(self._root).f_bavail == 0

    def make_folders(self, *paths: str) -> None:
        """At the top, before any command has run."""
        for path in paths:
            with suppress(FileExistsError):
                os.mkdir(path, 0o755, dir_fd=self._root)
                if self._owner is not None:
                    os.chown(path, self._owner, self._owner, dir_fd=self._root)

    def write_in(self, path: str, files: Tree) -> None:
        """Files of one folder, by their names."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK
        with self._folder(path, create=True) as folder:
            for name, content in files.items():
                if isinstance(content, Link):
                    with suppress(FileNotFoundError):
                        os.unlink(name, dir_fd=folder)
                    os.symlink(content, name, dir_fd=folder)
                    continue
                # Only a project's files have modes of their own.
                runs = isinstance(content, Executable) or content.startswith(b"#!")
                descriptor = os.open(name, flags, 0o755 if runs else 0o644, dir_fd=folder)
                try:
                    self._hand_over(descriptor)
                    while content:
                        content = content[os.write(descriptor, content) :]
                finally:
                    os.close(descriptor)

    def read(self, path: str, most: int) -> bytes | None:
        """Up to `most` bytes, or None if that is not a regular file."""
        with suppress(OSError), self._regular_file(path) as (descriptor, size):
            return os.read(descriptor, min(most, size))
        return None

    def checksum(self, path: str, most: int) -> bytes | None:
        """None unless it is a regular file of at most `most` bytes."""
        with suppress(OSError), self._regular_file(path) as (descriptor, size):
            if size <= most:
                whole = hashlib.sha256()
                for _ in range(0, size, _CHUNK):
                    whole.update(os.read(descriptor, _CHUNK))
                return whole.digest()
        return None

    def files(self, path: str) -> list[str]:
        """The paths below a folder, relative to it."""
        with suppress(OSError, RecursionError), self._folder(path) as folder:
            walk = os.fwalk(dir_fd=folder)
            return sorted(str(PurePosixPath(top, n)) for top, _, names, _ in walk for n in names)
        return []

    @contextmanager
    def _regular_file(self, path: str) -> Iterator[tuple[int, int]]:
        """Its descriptor and size."""
        parent, _, name = path.rpartition("/")
        with self._folder(parent) as folder:
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
                raise FileNotFoundError(path)
            yield descriptor, status.st_size
        finally:
            os.close(descriptor)

    @contextmanager
    def _folder(self, path: str, create: bool = False) -> Iterator[int]:
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if path.startswith("/") or ".." in parts:
            raise PermissionError(f"{path} is outside the sandbox")
        current = self._root
        try:
            for part in parts:
                parent, current = current, self._open_folder(current, part, create)
                if parent != self._root:
                    os.close(parent)
            yield current
        finally:
            if current != self._root:
                os.close(current)

    def _open_folder(self, parent: int, name: str, create: bool) -> int:
        try:
            return os.open(name, _FOLDER, dir_fd=parent)
        except FileNotFoundError:
            if not create:
                raise
        os.mkdir(name, 0o755, dir_fd=parent)
        self._hand_over(made := os.open(name, _FOLDER, dir_fd=parent))
        return made

    def _hand_over(self, descriptor: int) -> None:
        if self._owner is not None:
            os.fchown(descriptor, self._owner, self._owner)
