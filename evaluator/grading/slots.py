"""Decides when each test run may start."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache

from evaluator import metrics

BRIEF_SECONDS = 0.1
"""Much of such a run is our own work, during which its core would be idle."""
_OVERDUE_FOR_A_SLOT = 2
"""So many runs step aside, to let others begin. They still need their memory."""
_STUCK_SECONDS = 0.5
_MOST_EXTRA = 32
_NEWCOMER_SECONDS = 5
_HALF_LIFE_SECONDS = 30


@dataclass(eq=False)
class _Run:
    queue: str
    overdue_after: float
    alone: bool
    brief: bool
    admitted: asyncio.Future[None] = field(default_factory=asyncio.Future)
    began: float = 0


class Slots:
    """The queue that has used the least time of late goes first.

    While long runs fill every slot, a queue with no run going gets an extra one if it is new, or
    if it is overdue runs that are in its way.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._running: set[_Run] = set()
        self._waiting: dict[str, deque[_Run]] = {}
        self._waiting_alone: deque[_Run] = deque()
        self._used: LRUCache[str, tuple[float, float]] = LRUCache(4096)
        """Queue -> seconds, and when that was so."""
        self._timer: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def take(
        self, queue: str, overdue_after: float = math.inf, alone: bool = False, brief: bool = False
    ) -> AsyncIterator[None]:
        """A run that is `alone` waits until all others have ended or are overdue. While one is
        as `brief` as it was meant to be, there is one more slot."""
        run = _Run(queue, math.inf if alone else overdue_after, alone, brief)
        line = self._waiting_alone if alone else self._waiting.setdefault(queue, deque())
        line.append(run)
        self._serve()
        try:
            with metrics.TEST_RUNS_WAITING.track_inprogress():
                await run.admitted
            yield
        finally:
            if run in self._running:
                self._running.remove(run)
                now = time.monotonic()
                self._used[queue] = self._used_before(queue, now) + now - run.began, now
            else:
                self._dequeue(run)
            self._serve()

    def _serve(self) -> None:
        while run := self._next(now := time.monotonic()):
            self._dequeue(run)
            self._running.add(run)
            run.began = now
            if not run.admitted.cancelled():
                run.admitted.set_result(None)
        if self._timer:
            self._timer.cancel()
        if self._waiting or self._waiting_alone:
            self._timer = asyncio.get_running_loop().call_later(0.1, self._serve)

    def _next(self, now: float) -> _Run | None:
        running = self._running
        overdue = sum(now - run.began > run.overdue_after for run in running)
        aside = min(overdue, _OVERDUE_FOR_A_SLOT * self._slots)
        if self._waiting_alone and overdue == len(running):
            return self._waiting_alone[0]
        clearing = bool(self._waiting_alone) or any(run.alone for run in running)
        spare = any(run.brief and now - run.began < BRIEF_SECONDS for run in running)
        free = not clearing and len(running) - aside < self._slots + spare
        stuck = all(now - run.began > _STUCK_SECONDS for run in running)
        if not (free or (stuck and len(running) - aside < self._slots + _MOST_EXTRA)):
            return None
        going = Counter(run.queue for run in running)
        used = {queue: self._used_before(queue, now) for queue in self._waiting}
        for run in running:
            if run.queue in used:
                used[run.queue] += max(now - run.began, _STUCK_SECONDS)
        if not free:
            most = math.inf if overdue > aside and not clearing else _NEWCOMER_SECONDS
            used = {queue: s for queue, s in used.items() if not going[queue] and s < most}
        return self._waiting[min(used, key=used.__getitem__)][0] if used else None

    def _used_before(self, queue: str, now: float) -> float:
        seconds, then = self._used.get(queue, (0.0, now))
        return seconds * math.pow(0.5, (now - then) / _HALF_LIFE_SECONDS)

    def _dequeue(self, run: _Run) -> None:
        line = self._waiting_alone if run.alone else self._waiting[run.queue]
        line.remove(run)
        if not (line or run.alone):
            del self._waiting[run.queue]
