"""Suites for the calls that name an exercise, which come too often to read one each time."""

import asyncio
import time

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.suites import Suite, load_suite, select

_FRESH_SECONDS = 10


class SuiteCache:
    """An edited suite is seen within ten seconds. Runs and validations always read it anew."""

    def __init__(self) -> None:
        self._loads: dict[str, tuple[float, asyncio.Task[Suite]]] = {}

    async def suite(self, source: str) -> Suite:
        now = time.monotonic()
        self._loads = {
            name: (began, load)
            for name, (began, load) in self._loads.items()
            if not load.done() or (now - began < _FRESH_SECONDS and not load.exception())
        }
        if source not in self._loads:
            self._loads[source] = now, asyncio.create_task(asyncio.to_thread(load_suite, source))
        return await asyncio.shield(self._loads[source][1])

    async def exercise(self, source: str, exercise_id: str) -> Exercise:
        return one_exercise(await self.suite(source), exercise_id)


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
