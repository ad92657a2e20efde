"""A sandbox's processes and threads, as /proc shows them."""

import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_TICK = 1 / os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Thread:
    folder: str
    runnable: bool
    """It has a core, or waits for one."""
    ran: float
    """Seconds on a core. This and the next two are 0 where the kernel keeps no such figures."""
    waited: float
    """Seconds in the queue for a core, not counting a wait that is still going on."""
    slices: int
    """How often it has been given a core."""


@dataclass(frozen=True)
class Process:
    folder: str
    state: bytes
    has_terminal: bool
    thread_count: int
    cpu_seconds: float
    """With those of the children that it has waited for."""
    resident: int

    @property
    def stopped(self) -> bool:
        return self.state == b"T"

    @cached_property
    def threads(self) -> list[Thread]:
        if self.thread_count == 1:
            return [_thread(f"{self.folder}/task/{self.folder.rpartition('/')[2]}", self.state)]
        found = []
        for number in _numbered(f"{self.folder}/task"):
            folder = f"{self.folder}/task/{number}"
            with suppress(OSError, IndexError):
                found.append(_thread(folder, _stat(folder)[0]))
        return found

    @property
    def runnable(self) -> bool:
        return any(thread.runnable for thread in self.threads)

    def proportional(self) -> int:
        """Its memory, with each shared page divided among those that share it."""
        with suppress(OSError):
            for line in Path(self.folder, "smaps_rollup").read_text().splitlines():
                if line.startswith("Pss:"):
                    return int(line.split()[1]) << 10
        return self.resident

    def send(self, number: signal.Signals) -> None:
        """By its folder, since its id may be that of another namespace."""
        with suppress(OSError):
            handle = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                signal.pidfd_send_signal(handle, number)
            finally:
                os.close(handle)


def processes(proc: str, numbers: list[int] | None = None) -> Iterator[Process]:
    for number in _numbered(proc) if numbers is None else numbers:
        with suppress(OSError, IndexError):
            field = _stat(folder := f"{proc}/{number}")
            yield Process(
                folder,
                state=field[0],
                has_terminal=field[4] != b"0",
                thread_count=int(field[17]),
                cpu_seconds=sum(map(int, field[11:15])) * _TICK,
                resident=int(field[21]) * _PAGE,
            )


def descendants(ancestor: int) -> list[int]:
    found = [ancestor]
    for process in found:
        for thread in _numbered(f"/proc/{process}/task"):
            with suppress(OSError):
                children = Path(f"/proc/{process}/task/{thread}/children").read_bytes()
                found += map(int, children.split())
    return list(dict.fromkeys(found[1:]))


def set_niceness(leader: int, niceness: int) -> None:
    """Of a session's leader and all below it, as far as this process is allowed to."""
    for process in (leader, *descendants(leader)):
        with suppress(OSError):
            for thread in _numbered(f"/proc/{process}/task"):
                os.setpriority(os.PRIO_PROCESS, thread, niceness)
            # Where the kernel shares the cores among sessions, only a session's own value counts.
            Path(f"/proc/{process}/autogroup").write_text(str(min(niceness, 0)))


def _thread(folder: str, state: bytes) -> Thread:
    ran = waited = slices = 0
    with suppress(OSError, ValueError):
        ran, waited, slices = map(int, _read(f"{folder}/schedstat").split())
    return Thread(folder, state == b"R", ran / 1e9, waited / 1e9, slices)


def _stat(folder: str) -> list[bytes]:
    """The fields of proc_pid_stat(5), from the third on."""
    return _read(f"{folder}/stat").rpartition(b") ")[2].split()


def _read(path: str) -> bytes:
    """A third of the cost of a file object, for thousands of files a second."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 2048)
    finally:
        os.close(descriptor)


def _numbered(folder: str) -> list[int]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [int(entry.name) for entry in entries if entry.name.isdigit()]
    return []
