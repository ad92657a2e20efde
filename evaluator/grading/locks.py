"""Sharing the workers: queues take turns, and equal work is done once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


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
