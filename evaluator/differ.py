"""Diffs from a git process that stays up, since starting one costs ten times what a diff does."""

import atexit
import os
import shutil
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from evaluator.git_command import GitError
from evaluator.git_repo import GitRepo
from evaluator.tree import Tree

_MOST_BYTES = 32 << 20
_BYTES_FOR_A_DIFF = 16 << 10
"""What its few objects take on the disk at least."""
_AT_ONCE = 2
"""A diff is brief, and each further repo costs as much as hundreds do."""


class _Differ:
    def __init__(self, folder: Path) -> None:
        self.repo, self.stored = GitRepo(folder), 0
        self._process = self.repo.start("diff-tree", "--stdin", "-p", "--no-renames")

    def diff(self, before: Tree, after: Tree) -> bytes:
        self.stored += _BYTES_FOR_A_DIFF + sum(map(len, (*before.values(), *after.values())))
        trees = f"{self.repo.tree(before)} {self.repo.tree(after)}\n".encode()
        # Git repeats both lines. No line of a diff starts like the second.
        with suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), trees + b".\n")
        lines = []
        while (line := self._process.stdout.readline()) not in (b".\n", b""):
            lines.append(line)
        if not line or lines[:1] != [trees]:
            raise GitError("diff-tree gave no diff")
        return b"".join(lines[1:])

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        shutil.rmtree(self.repo.folder, ignore_errors=True)


_idle: list[_Differ] = []
_lock = threading.Lock()
_turns = threading.Semaphore(_AT_ONCE)


@atexit.register
def _close_idle() -> None:
    """GitPython would end them while its own modules are torn down, and print a traceback."""
    with _lock:
        while _idle:
            _idle.pop().close()


def diff(before: Tree, after: Tree, scratch: Callable[[], Path]) -> bytes:
    """`scratch` gives the folder for a new repo. Raises GitError and OSError."""
    with _turns:
        with _lock:
            differ = _idle.pop() if _idle else None
        if differ:
            # It may have been killed, or its folder deleted.
            with suppress(GitError, OSError):
                return _diff(differ, before, after)
        return _diff(_Differ(scratch() / uuid.uuid4().hex), before, after)


def _diff(differ: _Differ, before: Tree, after: Tree) -> bytes:
    keep = False
    try:
        found = differ.diff(before, after)
        with _lock:
            if keep := differ.stored < _MOST_BYTES:
                _idle.append(differ)
        return found
    finally:
        if not keep:
            differ.close()
