"""Answers a stream of requests side by side."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine
from typing import Any

from evaluator_client import v1

_Answering = asyncio.Task[v1.GradeReplyResponse]


async def answer_batch(
    requests: AsyncIterator[v1.GradeReplyRequest],
    answer: Callable[[v1.GradeReplyRequest], Coroutine[Any, Any, v1.GradeReplyResponse]],
    most_open: int,
) -> AsyncGenerator[v1.GradeReplyResponse, None]:
    """In the order asked, except that an `unordered` request is answered as soon as it can be."""
    room = asyncio.Semaphore(most_open)
    unanswered: dict[_Answering, bool] = {}
    changed = asyncio.Event()

    async def read() -> None:
        async for request in requests:
            await room.acquire()
            task = asyncio.create_task(answer(request))
            unanswered[task] = request.unordered
            task.add_done_callback(lambda _: changed.set())

    def next_ready() -> _Answering | None:
        turns = enumerate(unanswered.items())
        return next(
            (task for n, (task, any_time) in turns if task.done() and (any_time or not n)), None
        )

    reader = asyncio.create_task(read())
    reader.add_done_callback(lambda _: changed.set())
    try:
        while unanswered or not reader.done():
            changed.clear()
            if task := next_ready():
                del unanswered[task]
                yield task.result()
                room.release()
            else:
                await changed.wait()
        reader.result()
    finally:
        for each in (reader, *unanswered):
            each.cancel()
