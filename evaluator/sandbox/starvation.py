"""Measures how far something outside a sandbox held its processes back.

A tree that is left alone gets at least the CPU time that its neediest thread asks for: whenever
that thread waits, another of the tree's own is running. So any shortfall is the doing of others,
however many threads and children the tree has.
"""

import hashlib
import os
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evaluator.sandbox.processes import Process, Thread

_WINDOW_SECONDS = 1
_STOPPED, _SHORT_LIVED = "stopped", "short-lived"
_PROBE_SECONDS = 0.25


@dataclass(frozen=True)
class Starvation:
    """The seconds that a run lost to others, in its worst second."""

    certain: float = 0
    possible: float = 0
    """Also counts what it could have brought on itself, by pinning a thread to a busy core or
    by hiding its children's CPU time."""


@dataclass(frozen=True)
class _Interval:
    seconds: float
    used: float
    wanted: dict[str, float]
    """By thread, or by the reason why no thread shows it."""


class StarvationMeter:
    def __init__(self) -> None:
        self.worst = Starvation()
        self._threads: dict[str, Thread] = {}
        self._processes: set[str] | None = None
        self._window: deque[_Interval] = deque()
        self._wanted: Counter[str] = Counter()

    def add(self, tree: Sequence[Process], seconds: float, used: float, stopped: bool) -> None:
        """The tree as it is after these seconds, in which it `used` so much CPU time."""
        earlier, self._threads = self._threads, {t.folder: t for p in tree for t in p.threads}
        known, self._processes = self._processes, {process.folder for process in tree}
        wanted: dict[str, float] = {}
        ran = 0.0
        for name, now in self._threads.items():
            before = earlier.get(name) or Thread(name, False, 0, 0, 0)
            ran += now.ran - before.ran
            if asked := _wanted(before, now, seconds):
                wanted[name] = asked
        if known is not None and known - self._processes:
            # What those that have ended wanted is not known, and what they used may not be.
            needy = seconds if any(process.runnable for process in tree) else 0
            wanted = {_SHORT_LIVED: max(needy, *wanted.values(), 0)}
        if stopped:
            wanted[_STOPPED] = seconds
        self._slide(_Interval(seconds, max(used, ran), wanted))

    def _slide(self, interval: _Interval) -> None:
        window = self._window
        window.append(interval)
        self._wanted.update(interval.wanted)
        while len(window) > 1 and sum(each.seconds for each in window) > _WINDOW_SECONDS:
            self._wanted.subtract(window.popleft().wanted)
        self._wanted = Counter({name: s for name, s in self._wanted.items() if s > 1e-6})
        seconds, used = sum(each.seconds for each in window), sum(each.used for each in window)
        certain, possible = self.worst.certain, self.worst.possible
        short_lived = self._wanted[_SHORT_LIVED]
        for name, wanted in self._wanted.most_common(3):
            extra = 0 if name == _SHORT_LIVED else short_lived
            possible = max(possible, min(wanted + extra, seconds) - used)
            lost = min(wanted, seconds) - used
            if lost > certain and name != _SHORT_LIVED and not _is_pinned(name):
                certain = lost
        self.worst = Starvation(certain, possible)


def _wanted(before: Thread, now: Thread, seconds: float) -> float:
    if before.runnable and now.runnable and before.slices == now.slices:
        # On a core or in the queue throughout, neither of which the kernel has counted yet.
        return seconds
    asked = now.ran - before.ran + now.waited - before.waited
    return min(max(asked, 0), 2 * seconds)


def _is_pinned(thread: str) -> bool:
    with suppress(OSError):
        status = Path(thread, "status").read_text(errors="replace")
        mask = status.rpartition("\nCpus_allowed:")[2].split()[0].replace(",", "")
        return int(mask, 16).bit_count() < len(os.sched_getaffinity(0))
    return False


def free_share_of_a_core() -> float:
    """What a thread of this process gets just now, from 0 to 1. Takes a quarter of a second."""
    began, used = time.monotonic(), time.thread_time()
    while time.monotonic() - began < _PROBE_SECONDS:
        hashlib.pbkdf2_hmac("sha1", b"", b"", 100_000)  # It needs no interpreter lock.
    return (time.thread_time() - used) / (time.monotonic() - began)
