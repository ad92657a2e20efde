"""Gives a process tree a /tmp of its own, by changing the paths in its system calls.

The supervisor runs this source, and calls `redirect` before it confines the shell. No defence
rests on it: Landlock and the broker judge each call after the change. It slows every call down.
"""

import ctypes
import itertools
import os
import signal
import struct
from collections.abc import Collection, Mapping, Sequence

_SYSCALL, _GETREGSET, _SETREGSET = 24, 0x4204, 0x4205
_SEIZE, _INTERRUPT, _LISTEN, _GET_SYSCALL_INFO = 0x4206, 0x4207, 0x4208, 0x420E
# TRACESYSGOOD, TRACEFORK, TRACEVFORK, TRACECLONE, TRACEEXEC and EXITKILL.
_OPTIONS = 0x10001F
_EVENT_EXEC, _EVENT_STOP = 4, 128
_WALL = 0x40000000
_ENTRY = 1
_STOPS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_INTEL = os.uname().machine == "x86_64"
_REGISTERS = (14, 13, 12, 7, 9, 8) if _INTEL else (0, 1, 2, 3, 4, 5)
"""Where each argument is in `user_regs_struct`."""
_UNIX = struct.pack("H", 1)
_LONGEST, _RED_ZONE, _PLACES = 2048, 128, 32

_libc = ctypes.CDLL(None)


def redirect(
    folder: bytes,
    kept: Collection[bytes],
    paths: Mapping[int, Sequence[int]],
    sockets: Collection[int],
) -> None:
    """Returns in a child, which is traced. Names in /tmp that are `kept` stay the host's.

    `paths` has, by call, the arguments that are paths. `sockets` are calls that take an address.
    """
    reading, writing = os.pipe()
    if not (shell := os.fork()):
        os.read(reading, 1)
        os.setsid()  # A signal to the shell's group must not reach the tracer.
        return
    try:
        if _ptrace(_SEIZE, shell, 0, _OPTIONS) == 0:
            _ptrace(_INTERRUPT, shell)
        os.write(writing, b".")
        os.closerange(0, os.sysconf("SC_OPEN_MAX"))
        _Tracer(folder, kept, paths, sockets).run(shell)
    finally:
        os._exit(0)


def _ptrace(request: int, thread: int, address: object = 0, data: object = 0) -> int:
    words = [
        ctypes.c_long(x) if isinstance(x, int) else x for x in (request, thread, address, data)
    ]
    return int(_libc.ptrace(*words))


def _set_arguments(thread: int, values: Mapping[int, int]) -> None:
    registers = (ctypes.c_uint64 * 34)()
    vector = (ctypes.c_size_t * 2)(ctypes.addressof(registers), ctypes.sizeof(registers))
    if _ptrace(_GETREGSET, thread, 1, vector) == 0:
        for argument, value in values.items():
            registers[_REGISTERS[argument]] = value
        _ptrace(_SETREGSET, thread, 1, vector)


class _Tracer:
    def __init__(
        self,
        folder: bytes,
        kept: Collection[bytes],
        paths: Mapping[int, Sequence[int]],
        sockets: Collection[int],
    ) -> None:
        self._folder, self._kept, self._paths, self._sockets = folder, kept, paths, sockets
        self._originals: dict[int, dict[int, int]] = {}
        self._places = itertools.cycle(range(_PLACES))
        self._info = (ctypes.c_uint64 * 11)()

    def run(self, shell: int) -> None:
        while True:
            thread, status = os.waitpid(-1, _WALL)
            number, event = (status >> 8) & 0xFF, status >> 16
            if not os.WIFSTOPPED(status):
                if thread == shell:
                    return
            elif event == _EVENT_STOP and number in _STOPS:
                _ptrace(_LISTEN, thread)
            elif number == signal.SIGTRAP | 0x80:
                self._at_call(thread)
                _ptrace(_SYSCALL, thread)
            else:
                if event == _EVENT_EXEC:
                    self._originals.pop(thread, None)
                _ptrace(_SYSCALL, thread, 0, 0 if event else number)

    def _at_call(self, thread: int) -> None:
        _ptrace(_GET_SYSCALL_INFO, thread, ctypes.sizeof(self._info), self._info)
        kind, _, stack, call, *arguments = self._info
        if kind & 0xFF != _ENTRY:
            # Programs rely on these registers, but on ARM the first now holds the result.
            if originals := self._originals.pop(thread, None):
                _set_arguments(thread, {n: v for n, v in originals.items() if n or _INTEL})
        elif call in self._paths or call in self._sockets:
            try:
                with open(f"/proc/{thread}/mem", "r+b", buffering=0) as memory:  # noqa: PTH123
                    changes = self._changes(thread, memory.fileno(), stack, call, arguments)
            except (OSError, OverflowError, StopIteration):
                return
            if changes:
                self._originals[thread] = {n: arguments[n] for n in changes}
                _set_arguments(thread, changes)

    def _changes(
        self, thread: int, memory: int, stack: int, call: int, arguments: Sequence[int]
    ) -> dict[int, int]:
        head = _UNIX if call in self._sockets else b""
        changes: dict[int, int] = {}
        for argument in filter(arguments.__getitem__, self._paths.get(call, (1,))):
            size = min(arguments[2], _LONGEST) if head else _LONGEST
            old = os.pread(memory, size, arguments[argument])
            if old.startswith(head) and (new := self._moved(old[len(head) :].partition(b"\0")[0])):
                changes[argument] = self._room(thread, stack, len(changes))
                os.pwrite(memory, head + new + b"\0", changes[argument])
                if head:
                    changes[2] = len(head + new) + 1
        return changes

    def _moved(self, path: bytes) -> bytes | None:
        top, _, rest = path.lstrip(b"/").partition(b"/")
        if not path.startswith(b"/") or top != b"tmp" or rest.partition(b"/")[0] in self._kept:
            return None
        new = self._folder + b"/" + rest
        return new if len(new) < _LONGEST - len(_UNIX) else None

    def _room(self, thread: int, stack: int, taken: int) -> int:
        """An unused part of the main stack. Other stacks, such as Go's, may have none."""
        with open(f"/proc/{thread}/maps", "rb") as maps:  # noqa: PTH123
            line = next(line for line in maps if line.endswith(b"[stack]\n"))
        low, high = (int(word, 16) for word in line.split()[0].split(b"-"))
        if low <= stack < high:
            return stack - _RED_ZONE - (taken + 1) * _LONGEST
        return low + next(self._places) * _LONGEST
