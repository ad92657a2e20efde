"""Measures a folder on the host's disk, where no tmpfs bounds it."""

import os
import stat
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from evaluator.errors import SetupError

_BLOCK = 512
_DEEPEST = 100
_LEAST_FREE = 1 << 20


class _TooDeepError(Exception):
    pass


@dataclass(frozen=True)
class DiskMeter:
    folder: Path
    most: int
    processes: Callable[[], list[int]]

    def is_full(self) -> bool:
        """Raises `SetupError` if it is the host that has no room."""
        sizes: dict[int, int] = {}
        try:
            _measure(str(self.folder), None, sizes, 0)
        except _TooDeepError:
            return True
        for process in self.processes():
            _measure_deleted(process, sizes)
        if sum(sizes.values()) >= self.most:
            return True
        try:
            disk = os.statvfs(self.folder)
        except FileNotFoundError:
            raise SetupError(f"{self.folder} was deleted while tests ran in it.") from None
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_FREE:
            raise SetupError(f"{self.folder.parent} is full. Free some space or set TMPDIR.")
        return False


def _measure(name: str, parent: int | None, sizes: dict[int, int], depth: int) -> None:
    if depth > _DEEPEST:
        raise _TooDeepError
    with suppress(OSError), ExitStack() as stack:
        handle = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        stack.callback(os.close, handle)
        path = Path(f"/proc/self/fd/{handle}")
        if not os.access(path, os.R_OK | os.X_OK):
            # Its owner could hide files in it.
            mode = stat.S_IMODE(path.stat().st_mode)
            path.chmod(mode | stat.S_IRUSR | stat.S_IXUSR)
            stack.callback(path.chmod, mode)
        for entry in stack.enter_context(os.scandir(path)):
            with suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                sizes[status.st_ino] = max(1, status.st_blocks) * _BLOCK
                if stat.S_ISDIR(status.st_mode):
                    _measure(entry.name, handle, sizes, depth + 1)


def _measure_deleted(process: int, sizes: dict[int, int]) -> None:
    with suppress(OSError), os.scandir(f"/proc/{process}/fd") as entries:
        for entry in entries:
            with suppress(OSError):
                status = entry.stat()
                if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                    sizes[status.st_ino] = status.st_blocks * _BLOCK
