"""The store holds hidden tests' output, private code and addresses, so it is its owner's alone."""

import os
import stat
from contextlib import suppress
from pathlib import Path

_FILES = (
    *(f"evaluator.sqlite{end}" for end in ("", "-wal", "-shm", "-journal")),
    *("evaluator.lock", "evaluator.new", "reserve"),
)
_FOLDERS = ("owners", "uploads", "workspaces", "logs")


def make_private(home: Path) -> None:
    """EVALUATOR_HOME may be a folder with other uses, such as /tmp. That one keeps its mode."""
    with suppress(OSError):  # Opening the store tells of a folder that can't be made.
        home.mkdir(0o700, parents=True, exist_ok=True)
        names = {path.name for path in home.iterdir()}
        if names <= {*_FILES, *_FOLDERS} and not home.stat().st_mode & stat.S_ISVTX:
            _close_to_others(home)
    for name in _FOLDERS:
        with suppress(OSError):
            if home.stat().st_mode & 0o077:
                (home / name).mkdir(0o700, exist_ok=True)
    for name in (*_FILES, *_FOLDERS):
        _close_to_others(home / name)


def _close_to_others(path: Path) -> None:
    with suppress(OSError):  # It isn't there, or its disk is read-only.
        found = path.stat()
        if found.st_mode & 0o077 and found.st_uid == os.geteuid():
            path.chmod(found.st_mode & 0o700)
