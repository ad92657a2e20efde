"""A system call that waits for the broker's answer."""

import ctypes
import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from seccompy.notify import AddFdFlag, Listener, Notification

AT_FDCWD = -100
_LONGEST_PATH = 4096


def failure(code: int) -> OSError:
    return OSError(code, os.strerror(code))


@dataclass(frozen=True)
class Call:
    listener: Listener
    request: Notification

    def integer(self, argument: int) -> int:
        return ctypes.c_int(self.request.args[argument]).value

    def memory(self, argument: int, size: int) -> bytes:
        """Shorter where the caller's mapping ends."""
        if self.request.args[argument] >= 1 << 63:
            raise failure(errno.EFAULT)
        with Path(f"/proc/{self.request.pid}/mem").open("rb", buffering=0) as file:
            self._require_waiting()
            return os.pread(file.fileno(), size, self.request.args[argument])

    def path(self, argument: int) -> str:
        return os.fsdecode(self.memory(argument, _LONGEST_PATH).partition(b"\0")[0])

    def descriptor(self, number: int) -> str:
        """A path to what the caller has open."""
        return f"/proc/{self.request.pid}/" + ("cwd" if number == AT_FDCWD else f"fd/{number}")

    @contextmanager
    def own_file(
        self, writable: Sequence[Path], base: int, path: str = "", follow: bool = True
    ) -> Iterator[Path]:
        """A path that keeps naming the same file, whatever the caller renames meanwhile."""
        if path.startswith("/proc/self/"):
            path = path.replace("self", str(self.request.pid), 1)
        whole = os.path.join(self.descriptor(base), path) if path else self.descriptor(base)  # noqa: PTH118
        handle = os.open(whole, os.O_PATH | (0 if follow or not path else os.O_NOFOLLOW))
        try:
            self._require_waiting()
            pinned = Path(f"/proc/self/fd/{handle}")
            if not any(map(pinned.readlink().is_relative_to, writable)):
                raise failure(errno.EACCES)
            yield pinned
        finally:
            os.close(handle)

    def give(self, descriptor: int, close_on_exec: bool, replacing: int | None = None) -> int:
        """Its number in the caller."""
        return self.listener.addfd(
            self.request.id,
            descriptor,
            flags=AddFdFlag.NONE if replacing is None else AddFdFlag.SETFD,
            newfd=replacing or 0,
            newfd_flags=os.O_CLOEXEC if close_on_exec else 0,
        )

    def _require_waiting(self) -> None:
        """After opening something by the caller's id, which another has if the caller has died."""
        if not self.listener.valid(self.request.id):
            raise failure(errno.ESRCH)
