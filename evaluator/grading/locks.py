"""Equal work is done once."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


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
