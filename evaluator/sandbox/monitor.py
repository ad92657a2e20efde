"""Watches a process tree's time, memory and size through /proc.

Resource limits of the kernel would be simpler, but they fail correct code: the JVM and a
thousand idle threads both reserve far more memory than they use.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evaluator.limits import Limits
from evaluator.verdict import Status

_TICK = 1 / os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")
# However busy the machine, a run ends after this many times its limit.
_PATIENCE = 10


@dataclass(frozen=True)
class _Process:
    folder: Path
    running: bool
    threads: int
    cpu_seconds: float
    resident: int


class ResourceMonitor:
    """`proc` lists the tree alone, or `members` picks the tree out of it."""

    def __init__(
        self, proc: Path, limits: Limits, members: Callable[[], list[int]] | None = None
    ) -> None:
        self._proc, self._limits, self._members = proc, limits, members
        self._cpu = 0.0
        self.restart()

    def restart(self) -> None:
        self._started = self._polled = time.monotonic()
        self.seconds = 0.0
        """Wall time, less the time in which the tree could have run but had no core."""

    def poll(self) -> Status | None:
        """The limit that the tree is over, if any."""
        tree = list(_processes(self._proc, self._members() if self._members else None))
        if sum(p.threads for p in tree) > self._limits.processes:
            return Status.PROCESS_LIMIT
        most = self._limits.memory_mb << 20
        # Resident sizes count a shared page once for each fork; the exact sum is slow to read.
        if sum(p.resident for p in tree) > most and sum(map(_proportional, tree)) > most:
            return Status.MEMORY_LIMIT
        self._charge(tree)
        wall = self._polled - self._started
        if self.seconds > self._limits.seconds or wall > _PATIENCE * self._limits.seconds:
            return Status.TIMEOUT
        return None

    def seconds_so_far(self) -> float:
        return self.seconds + time.monotonic() - self._polled

    def _charge(self, tree: list[_Process]) -> None:
        now, cpu = time.monotonic(), sum(p.cpu_seconds for p in tree)
        elapsed, used = now - self._polled, max(0.0, cpu - self._cpu)
        self._polled, self._cpu = now, cpu
        starved = used < elapsed and any(map(_wants_a_core, tree))
        self.seconds += used if starved else elapsed


def descendants(ancestor: int) -> list[int]:
    found = [ancestor]
    for process in found:
        for thread in _numbered(Path(f"/proc/{process}/task")):
            with suppress(OSError):
                children = Path(f"/proc/{process}/task/{thread}/children").read_bytes()
                found += map(int, children.split())
    return list(dict.fromkeys(found[1:]))


def _numbered(folder: Path) -> list[int]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [int(entry.name) for entry in entries if entry.name.isdigit()]
    return []


def _processes(folder: Path, numbers: list[int] | None = None) -> Iterator[_Process]:
    for number in _numbered(folder) if numbers is None else numbers:
        entry = folder / str(number)
        with suppress(OSError, IndexError):
            # The fields of proc_pid_stat(5), from the third on.
            field = (entry / "stat").read_bytes().rpartition(b") ")[2].split()
            yield _Process(
                entry,
                running=field[0] == b"R",
                threads=int(field[17]),
                cpu_seconds=sum(map(int, field[11:15])) * _TICK,
                resident=int(field[21]) * _PAGE,
            )


def _wants_a_core(process: _Process) -> bool:
    if process.running or process.threads == 1:
        return process.running
    return any(thread.running for thread in _processes(process.folder / "task"))


def _proportional(process: _Process) -> int:
    with suppress(OSError):
        for line in (process.folder / "smaps_rollup").read_text().splitlines():
            if line.startswith("Pss:"):
                return int(line.split()[1]) << 10
    return process.resident


def oom_kills() -> str:
    """Changes each time that the kernel kills any process for want of memory."""
    with suppress(OSError):
        return Path("/proc/vmstat").read_text().partition("oom_kill ")[2].partition("\n")[0]
    return ""
