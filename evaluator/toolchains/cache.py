"""Folders in the cache that are made once, then only ever read."""

import fcntl
import shutil
import stat
import uuid
from collections.abc import Callable
from pathlib import Path

from evaluator import folders
from evaluator.digest import digest
from evaluator.errors import SetupError

Progress = Callable[[str, float | None], None]
"""What is being set up, and the fraction done if that is known."""


def cache_dir(name: str, key: object) -> Path:
    return folders.cache() / "shelf" / f"{name}-{digest(key)[:16]}"


def build_id(folder: Path) -> str | None:
    """Differs each time the folder is made; None unless it is whole."""
    try:
        return (folder / ".whole").read_text() or None
    except FileNotFoundError:
        return None


def make_once(folder: Path, make: Callable[[Path], None]) -> str:
    """Made in place, because compilers record paths, and marked whole only at the end."""
    if found := build_id(folder):
        return found
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with Path(f"{folder}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if found := build_id(folder):
                return found
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            _make_readable(folder)
            fresh = uuid.uuid4().hex
            (folder / ".whole").unlink(missing_ok=True)
            (folder / ".whole").write_text(fresh)
            return fresh
    except OSError as error:
        raise SetupError(
            f"Cannot write to the cache: {error}. Free some space or set EVALUATOR_CACHE."
        ) from error


def _make_readable(folder: Path) -> None:
    """A sandbox may run under another uid, whatever the umask was."""
    for path in (folder, *folder.rglob("*")):
        mode = path.lstat().st_mode
        wanted = (mode | (0o555 if mode & stat.S_IXUSR else 0o444)) & ~0o022
        if wanted != mode and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(wanted))
