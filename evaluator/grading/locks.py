"""Sharing the workers: queues take turns, and equal work is done once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from evaluator import metrics

T = TypeVar("T")


class FairSemaphore:
    """A semaphore that serves its queues in rotation, so that a large run starves no small one."""

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def take(self, queue: str) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._queues.setdefault(queue, deque()).append(turn)
        self._serve()
        try:
            with metrics.TEST_RUNS_WAITING.track_inprogress():
                await turn
            yield
        finally:
            if not turn.cancelled():
                self._free += 1
                self._serve()

    def _serve(self) -> None:
        while self._free and self._queues:
            name = next(iter(self._queues))
            waiting = self._queues.pop(name)
            turn = waiting.popleft()
            if waiting:
                self._queues[name] = waiting
            if not turn.cancelled():
                self._free -= 1
                turn.set_result(None)


class KeyedLock:
    """A lock for each key, for as long as anyone wants it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: str) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())


class SingleFlight(Generic[T]):
    """Callers that ask for the same key at once share one result, whether or not it is cached."""

    def __init__(self) -> None:
        self._flights: WeakValueDictionary[str, _Flight[T]] = WeakValueDictionary()

    async def share(self, key: str, work: Callable[[], Awaitable[T]]) -> tuple[T, bool]:
        """The result, and whether another caller's work gave it."""
        flight = self._flights.setdefault(key, _Flight())
        # If the caller at work is cancelled or fails, the next one does the work.
        async with flight.lock:
            if flight.result is None:
                flight.result = await work()
                del self._flights[key]
                return flight.result, False
            return flight.result, True


@dataclass
class _Flight(Generic[T]):
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    result: T | None = None
