"""Checks a suite's exercises, outside any run."""

import asyncio
import textwrap
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise
from evaluator.runs.context import ServiceContext
from evaluator.runs.progress import Notice, NoticeReader, ProgressFeed
from evaluator.verdict import Validation

T = TypeVar("T")


async def check_each(
    services: ServiceContext,
    exercises: Sequence[Exercise],
    check: Callable[[Exercise], Coroutine[Any, Any, T]],
) -> AsyncGenerator[T | Notice, None]:
    """Results as they are ready."""
    feed = ProgressFeed()
    notices, waiting = NoticeReader(), list(reversed(exercises))
    preparing = asyncio.create_task(services.grader.prepare(exercises), context=feed.context())
    running: set[asyncio.Task[T]] = set()
    try:
        while not preparing.done():
            await asyncio.wait([preparing], timeout=0.15)
            for notice in notices.fresh(feed):
                yield notice
        preparing.result()
        while waiting or running:
            while waiting and len(running) < 2 * services.grader.slots:
                running.add(asyncio.create_task(check(waiting.pop()), context=feed.context()))
            done, _ = await asyncio.wait(running, timeout=0.15, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                running.remove(task)
                yield task.result()
            for notice in notices.fresh(feed):
                yield notice
    finally:
        for each in (preparing, *running):
            each.cancel()
        await asyncio.gather(preparing, *running, return_exceptions=True)


def require_gradable(check: Validation) -> None:
    if not check.gradable:
        why = textwrap.shorten(check.detail, 200, placeholder=" ...")
        error = BrokenExerciseError(
            f"{check.exercise} cannot be graded (`evaluator validate` says more): {why}"
        )
        raise error if check.may_clear else error.as_permanent()
