"""Validates a suite's exercises, outside any run."""

import asyncio
import secrets
import textwrap
from collections.abc import AsyncGenerator, Sequence

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise
from evaluator.runs.context import ServiceContext
from evaluator.runs.progress import Notice, NoticeReader, ProgressFeed
from evaluator.spec import GradeOptions
from evaluator.verdict import Validation, Validity


async def validate(
    services: ServiceContext, exercises: Sequence[Exercise], options: GradeOptions, repeat: int
) -> AsyncGenerator[Validation | Notice, None]:
    """Results as they are ready."""
    queue, feed = secrets.token_hex(6), ProgressFeed()
    notices, waiting = NoticeReader(), list(reversed(exercises))
    preparing = asyncio.create_task(services.grader.prepare(exercises), context=feed.context())
    running: set[asyncio.Task[Validation]] = set()
    try:
        while not preparing.done():
            await asyncio.wait([preparing], timeout=0.15)
            for notice in notices.fresh(feed):
                yield notice
        preparing.result()
        while waiting or running:
            while waiting and len(running) < 2 * services.grader.slots:
                check = services.grader.validate(waiting.pop(), options, repeat, queue)
                running.add(asyncio.create_task(check, context=feed.context()))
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
        raise error if check.status is Validity.ERROR else error.as_permanent()
