"""Validates a suite's exercises, outside any run."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from evaluator.exercise import Exercise
from evaluator.options import GradeOptions
from evaluator.runs.context import ServiceContext
from evaluator.runs.progress import Notice, NoticeReader
from evaluator.verdict import Validation


async def validate(
    services: ServiceContext, exercises: Sequence[Exercise], options: GradeOptions, repeat: int
) -> AsyncGenerator[Validation | Notice, None]:
    """Results as they are ready."""
    options = replace(options, queue=secrets.token_hex(6))
    notices, waiting = NoticeReader(services.notices), list(reversed(exercises))
    preparing = asyncio.create_task(services.grader.prepare(exercises, options))
    running: set[asyncio.Task[Validation]] = set()
    try:
        while not preparing.done():
            await asyncio.wait([preparing], timeout=0.15)
            for notice in notices.fresh():
                yield notice
        preparing.result()
        while waiting or running:
            while waiting and len(running) < 2 * services.grader.slots:
                check = services.grader.validate(waiting.pop(), options, repeat)
                running.add(asyncio.create_task(check))
            done, _ = await asyncio.wait(running, timeout=0.15, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                running.remove(task)
                yield task.result()
            for notice in notices.fresh():
                yield notice
    finally:
        for each in (preparing, *running):
            each.cancel()
        await asyncio.gather(preparing, *running, return_exceptions=True)
