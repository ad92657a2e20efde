"""The cluster's nodes as the service sees them: who is free, who is refused, who has what."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from cachetools import LRUCache

from evaluator.exercise import Exercise
from evaluator.grading.locks import KeyedLock
from evaluator.grading.ray.connection import DriverConnection
from evaluator.grading.ray.messages import Heartbeat, NodeInfo, UnknownExerciseError

_SHUNNED_SECONDS = 30


class Node:
    def __init__(self, info: NodeInfo) -> None:
        self.info = info
        self.busy = 0
        self.refusals: dict[str, str] = {}
        """Language -> why this node gets none of its tests."""
        self._shunned_until = 0.0
        self._sent: LRUCache[str, bool] = LRUCache(16_384)
        self._sending = KeyedLock()

    @property
    def backing_off(self) -> bool:
        """It has failed lately, and gets only the work that no other node can take."""
        return time.monotonic() < self._shunned_until

    def back_off(self) -> None:
        self._shunned_until = time.monotonic() + _SHUNNED_SECONDS

    async def call(
        self, connection: DriverConnection, method: str, exercise: Exercise, *arguments: object
    ) -> Any:
        """The exercise travels once, and after that its digest stands for it."""
        key = exercise.digest
        while True:
            async with self._sending[key]:
                if key not in self._sent:
                    await connection.call(self.info.id, "keep", exercise)
                    self._sent[key] = True
            try:
                return await connection.call(self.info.id, method, key, *arguments)
            except UnknownExerciseError:
                self._sent.pop(key, None)


class Nodes:
    def __init__(self) -> None:
        self.living: dict[str, Node] = {}
        self._changed = asyncio.Event()

    def update(self, heartbeat: Heartbeat) -> None:
        self.living = {
            each.id: self.living.get(each.id) or Node(each) for each in heartbeat.members
        }
        self._announce()

    async def change(self) -> None:
        """Returns within a second or so, for each roll counts as one."""
        await self._changed.wait()

    @asynccontextmanager
    async def core(self, language: str, excluded: Collection[Node]) -> AsyncIterator[Node | None]:
        """Waits for a free core on the least busy node. None if no node would do."""
        while fit := [
            node
            for node in self.living.values()
            if node not in excluded and language not in node.refusals
        ]:
            sound = [node for node in fit if not node.backing_off] or fit
            node = min(sound, key=lambda node: node.busy / node.info.cores)
            if node.busy < node.info.cores:
                node.busy += 1
                try:
                    yield node
                finally:
                    node.busy -= 1
                    self._announce()
                return
            await self.change()
        yield None

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
