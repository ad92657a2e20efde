"""Answers the system calls that the filter passes to the service.

A caller can change its memory after we have read it. So a call is let through only on the strength
of its registers, or where Landlock still judges it; any other is made here, on the caller's behalf.
"""

import errno
import os
import struct
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from seccompy.notify import Listener, Notification, RespFlag
from seccompy.syscalls import syscall_name

from evaluator.sandbox.landlock.call import AT_FDCWD, Call, failure
from evaluator.sandbox.landlock.loopback import Loopback
from evaluator.sandbox.landlock.rules import PROCESS_CALLS, SIGNAL_CALLS
from evaluator.sandbox.stops import is_a_stop

_AT_SYMLINK_NOFOLLOW = 0x100
_UTIME_NOW, _UTIME_OMIT = (1 << 30) - 1, (1 << 30) - 2
_NO_SETUID = 0o1777
_OPEN_FLAGS = os.O_ACCMODE | os.O_CREAT | os.O_EXCL | os.O_TRUNC


class Broker:
    def __init__(
        self,
        writable: Sequence[Path],
        shared_memory: Path,
        processes: Callable[[], list[int]],
        stops_itself: threading.Event,
    ) -> None:
        """`shared_memory` stands in for /dev/shm."""
        self._writable, self._shared_memory, self._processes = writable, shared_memory, processes
        self._loopback = Loopback(writable, processes)
        self._stops_itself = stops_itself

    def answer(self, listener: Listener, request: Notification) -> None:
        if is_a_stop(request):
            self._stops_itself.set()
        try:
            value = self._result(Call(listener, request))
        except (OSError, ValueError, OverflowError, struct.error) as error:
            listener.respond(request.id, error=getattr(error, "errno", None) or errno.EINVAL)
        else:
            flags = RespFlag.CONTINUE if value is None else RespFlag.NONE
            listener.respond(request.id, val=value or 0, flags=flags)

    def _result(self, call: Call) -> int | None:
        """None lets the kernel make the call."""
        match name := syscall_name(call.request.nr):
            case "socket":
                return self._loopback.new_socket(call)
            case "bind":
                return self._loopback.bind(call)
            case "connect":
                return self._loopback.connect(call)
            case "chmod":
                return self._chmod(call, AT_FDCWD, call.path(0), call.integer(1))
            case "fchmod":
                return self._chmod(call, call.integer(0), "", call.integer(1))
            case "fchmodat":
                return self._chmod(call, call.integer(0), call.path(1), call.integer(2))
            case "utimensat":
                return self._set_times(call)
            case "openat":
                return self._open(call)
            case "link" | "linkat":
                source = self._shared(call, 0 if name == "link" else 1)
                if source and (target := self._shared(call, 1 if name == "link" else 3)):
                    target.hardlink_to(source)
                    return 0
            case "unlink" | "unlinkat":
                if target := self._shared(call, 0 if name == "unlink" else 1):
                    target.unlink()
                    return 0
            case _ if name in (*PROCESS_CALLS.split(), *SIGNAL_CALLS.split()):
                self._check_process(call.request.pid, call.integer(0))
        return None

    def _chmod(self, call: Call, base: int, path: str, mode: int) -> int:
        with call.own_file(self._writable, base, path) as file:
            file.chmod(mode & _NO_SETUID)
        return 0

    def _set_times(self, call: Call) -> int:
        path = call.path(1) if call.request.args[1] else ""
        follow = not call.integer(3) & _AT_SYMLINK_NOFOLLOW
        asked = (0, _UTIME_NOW) * 2
        if call.request.args[2]:
            asked = struct.unpack("4q", call.memory(2, 32))
        with call.own_file(self._writable, call.integer(0), path, follow) as file:
            status, now = file.stat(), time.time_ns()
            accessed, modified = (
                {_UTIME_NOW: now, _UTIME_OMIT: old}.get(nanoseconds, seconds * 10**9 + nanoseconds)
                for old, seconds, nanoseconds in (
                    (status.st_atime_ns, *asked[:2]),
                    (status.st_mtime_ns, *asked[2:]),
                )
            )
            # The kernel's own "now" is coarser than ours, and build tools compare the two.
            if accessed == modified == now:
                os.utime(file)
            else:
                os.utime(file, ns=(accessed, modified))
        return 0

    def _open(self, call: Call) -> int | None:
        if not (path := self._shared(call, 1)):
            return None
        descriptor = os.open(path, call.integer(2) & _OPEN_FLAGS, 0o600)
        try:
            return call.give(descriptor, bool(call.integer(2) & os.O_CLOEXEC))
        finally:
            os.close(descriptor)

    def _shared(self, call: Call, argument: int) -> Path | None:
        """The sandbox's own copy of a file in /dev/shm, or of one that `tmpfile` makes."""
        with suppress(OSError):
            folder, _, name = call.path(argument).rpartition("/")
            if folder in ("/dev/shm", "/tmp") and name.strip("."):
                return self._shared_memory / name
        return None

    def _check_process(self, caller: int, target: int) -> None:
        """A thread, a process or, below 0, a group. Its own group is in the sandbox's session."""
        if target == 0 or Path(f"/proc/{caller}/task/{target}").exists():
            return
        for process in self._processes():
            with suppress(ProcessLookupError):
                if Path(f"/proc/{process}/task/{target}").exists() or (
                    target < -1 and os.getpgid(process) == -target
                ):
                    return
        raise failure(errno.ESRCH)
