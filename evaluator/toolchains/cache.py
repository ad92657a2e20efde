"""Folders in the cache that are made once, then only ever read."""

import errno
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Callable
from io import FileIO
from pathlib import Path

from filelock import FileLock

from evaluator import folders
from evaluator.digest import digest
from evaluator.errors import EvaluatorError, SetupError

_SPARE_BYTES = 64 * 2**20

Progress = Callable[[str, float | None], None]
"""What is being set up, and the fraction done if that is known."""


def cache_dir(name: str, key: object) -> Path:
    return folders.cache() / "shelf" / f"{name[:64]}-{digest(key)[:16]}"


def build_id(folder: Path) -> str | None:
    """Differs each time the folder is made; None unless it is whole."""
    try:
        with FileIO(f"{folder}/.whole") as file:
            return file.read(64).decode() or None
    except FileNotFoundError:
        return None


def make_once(folder: Path, make: Callable[[Path], None]) -> str:
    """Made in place, because compilers record paths, and marked whole only at the end."""
    if found := build_id(folder):
        return found
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if found := build_id(folder):
                return found
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                make(folder)
            except EvaluatorError:
                require_space(folder.parent)
                raise
            _make_readable(folder)
            fresh = uuid.uuid4().hex
            (folder / ".whole").unlink(missing_ok=True)
            (folder / ".whole").write_text(fresh)
            return fresh
    except OSError as error:
        raise SetupError(
            f"Cannot write to the cache: {error}. Free some space or set EVALUATOR_CACHE."
        ) from error


def require_space(folder: Path) -> None:
    """A child process tells of a full disk only in words. Unlike asking for the free space,
    reserving some also finds a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            os.posix_fallocate(file.fileno(), 0, _SPARE_BYTES)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise


def make_writable(folder: Path) -> None:
    """For a sandbox, which may run under another uid, to go on with a folder that is being made."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | (0o777 if path.is_dir() else 0o666))


def _make_readable(folder: Path) -> None:
    """A sandbox may run under another uid, whatever the umask was."""
    for path in (folder, *folder.rglob("*")):
        mode = path.lstat().st_mode
        wanted = (mode | (0o555 if mode & stat.S_IXUSR else 0o444)) & ~0o022
        if wanted != mode and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(wanted))
