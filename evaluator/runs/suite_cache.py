"""Suites for the calls that name an exercise, which come too often to read one each time."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from cachetools import LRUCache

from evaluator.errors import EvaluatorError, InputError
from evaluator.exercise import Exercise
from evaluator.suites import Suite, load_suite, select
from evaluator.suites.version import version_of

_LOOK_SECONDS = 5.0
_LOOK_SHARE = 1 / 25
"""The most of its time that the service spends looking for changes to one suite."""
_IDLE_SECONDS = 600
_MOST_SUITES = 64


@dataclass
class _Entry:
    load: asyncio.Task[tuple[object, Suite]]
    used: float


class SuiteCache:
    """A suite is loaded once, and watched for changes while it is in use, so no call waits for
    that. An edit is seen within seconds. Runs and validations always read a suite anew."""

    def __init__(self) -> None:
        self._entries: LRUCache[str, _Entry] = LRUCache(_MOST_SUITES)
        self._watchers: set[asyncio.Task[None]] = set()

    async def suite(self, source: str) -> Suite:
        entry = self._entries.get(source)
        if entry is None or (entry.load.done() and entry.load.exception()):
            load = asyncio.create_task(asyncio.to_thread(_load, source))
            entry = self._entries[source] = _Entry(load, 0)
            watcher = asyncio.create_task(self._watch(source, entry))
            self._watchers.add(watcher)
            watcher.add_done_callback(self._watchers.discard)
        entry.used = time.monotonic()
        return (await asyncio.shield(entry.load))[1]

    async def _watch(self, source: str, entry: _Entry) -> None:
        """Forgets the suite once it has changed, cannot be read, or is no longer asked for."""
        try:
            with suppress(EvaluatorError):
                version, took = (await asyncio.shield(entry.load))[0], 0.0
                while time.monotonic() - entry.used < _IDLE_SECONDS:
                    await asyncio.sleep(max(_LOOK_SECONDS, took / _LOOK_SHARE))
                    now, took = await asyncio.to_thread(_timed_version, source)
                    if now != version:
                        break
        finally:
            if self._entries.get(source) is entry:
                del self._entries[source]

    async def exercise(self, source: str, exercise_id: str) -> Exercise:
        return one_exercise(await self.suite(source), exercise_id)


def _load(source: str) -> tuple[object, Suite]:
    """The version is taken first, so that an edit during the load is not missed."""
    version = version_of(source)
    suite = load_suite(source)
    suite.named("")  # Builds its index, off the event loop.
    return version, suite


def _timed_version(source: str) -> tuple[object, float]:
    began = time.thread_time()
    return version_of(source), time.thread_time() - began


def one_exercise(suite: Suite, name: str) -> Exercise:
    """By its id, or by a name that only one language has."""
    try:
        first, *others = select(suite, exercises=[name])
    except InputError as error:
        raise InputError(str(error), "exercise") from None
    if others:
        message = f"The name {name!r} is in several languages. Give an id such as {first.id}."
        raise InputError(message, "exercise")
    return first
