"""Watches a process tree's time, memory and size through /proc.

Resource limits of the kernel would be simpler, but they fail correct code: the JVM and a
thousand idle threads both reserve far more memory than they use.
"""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from evaluator.limits import Limits
from evaluator.sandbox.processes import Process, processes
from evaluator.sandbox.starvation import Starvation, StarvationMeter
from evaluator.verdict import Status

# However busy the machine, a run ends after this many times its limit.
_PATIENCE = 10


class ResourceMonitor:
    """`proc` lists the tree alone, or `members` picks the tree out of it."""

    def __init__(
        self, proc: Path, limits: Limits, members: Callable[[], list[int]] | None = None
    ) -> None:
        self._proc, self._limits, self._members = str(proc), limits, members
        self._cpu = 0.0
        self._tree: list[Process] = []
        self._paused: list[Process] = []
        self.restart()

    def restart(self) -> None:
        self._started = self._polled = time.monotonic()
        self.seconds = 0.0
        """Wall time, less the time in which the tree could have run but had no core."""
        self._stalled = 0.0
        """The part of `seconds` for which it has been stopped, given back when it goes on."""
        self._meter = StarvationMeter()

    @property
    def starvation(self) -> Starvation:
        """None to speak of, once the tree has had all the time that it was due."""
        if self.seconds - self._stalled > self._limits.seconds:
            return Starvation()
        return self._meter.worst

    def poll(self, frozen: bool = False, stops_itself: bool = False) -> Status | None:
        """The limit that the tree is over, if any. `frozen` says that the machine stood still."""
        tree = self._tree = list(processes(self._proc, self._members() if self._members else None))
        if sum(p.thread_count for p in tree) > self._limits.processes:
            return Status.PROCESS_LIMIT
        most = self._limits.memory_mb << 20
        # Resident sizes count a shared page once for each fork; the exact sum is slow to read.
        if sum(p.resident for p in tree) > most and sum(p.proportional() for p in tree) > most:
            return Status.MEMORY_LIMIT
        self._charge(tree, frozen, stops_itself)
        wall = self._polled - self._started
        if self.seconds > self._limits.seconds or wall > _PATIENCE * self._limits.seconds:
            return Status.TIMEOUT
        return None

    def seconds_so_far(self) -> float:
        return self.seconds + time.monotonic() - self._polled

    def pause(self) -> None:
        """Stops the processes that were computing at the last poll."""
        for process in self._tree:
            if process.runnable:
                process.send(signal.SIGSTOP)
                self._paused.append(process)

    def resume(self) -> None:
        while self._paused:
            self._paused.pop().send(signal.SIGCONT)

    def _charge(self, tree: list[Process], frozen: bool, stops_itself: bool) -> None:
        now, cpu = time.monotonic(), sum(p.cpu_seconds for p in tree)
        elapsed, used = now - self._polled, max(0.0, cpu - self._cpu)
        self._polled, self._cpu = now, cpu
        # A process with a terminal can stop itself without a system call that we would see.
        signalled = not stops_itself and any(p.stopped and not p.has_terminal for p in tree)
        stopped = signalled or frozen or bool(self._paused)
        self._meter.add(tree, elapsed, used, stopped)
        idle = max(0.0, elapsed - used)
        if self._paused:
            self._started += idle
        if self._paused or any(p.runnable for p in tree):
            idle = 0
        if stopped:
            self._stalled += idle
        else:
            self.seconds -= 0 if stops_itself else self._stalled
            self._stalled = 0
        self.seconds += min(used, elapsed) + idle


def oom_kills() -> bytes:
    """Changes each time that the kernel kills any process for want of memory."""
    with suppress(OSError):
        return os.pread(_statistics(), 1 << 15, 0).partition(b"oom_kill ")[2].partition(b"\n")[0]
    return b""


@cache
def _statistics() -> int:
    return os.open("/proc/vmstat", os.O_RDONLY)
