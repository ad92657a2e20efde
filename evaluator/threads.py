"""Takes blocking work off the event loop."""

import asyncio
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 5

_idle: list[queue.SimpleQueue[Callable[[], Callable[[], None]]]] = []
_lock = threading.Lock()


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """It never waits for a thread. A daemon, unlike the standard pool's, lets Ctrl-C end the
    process in mid-download."""
    loop, context = asyncio.get_running_loop(), copy_context()
    result: asyncio.Future[T] = loop.create_future()

    def deliver(settle: Callable[[], None]) -> None:
        if not result.cancelled():
            settle()

    def attempt() -> Callable[[], None]:
        try:
            settle = partial(result.set_result, context.run(work))
        except Exception as error:
            settle = partial(result.set_exception, error)
        return partial(_tell, loop, partial(deliver, settle))

    with _lock:
        inbox = _idle.pop() if _idle else None
    if inbox is None:
        threading.Thread(target=_serve, args=[inbox := queue.SimpleQueue()], daemon=True).start()
    inbox.put(attempt)
    return result


async def compute(work: Callable[[], T], brief: bool) -> T:
    """For CPU work. Handing it to a thread costs more than `brief` work does."""
    return work() if brief else await asyncio.to_thread(work)


def _serve(inbox: "queue.SimpleQueue[Callable[[], Callable[[], None]]]") -> None:
    while True:
        try:
            tell = inbox.get(timeout=_IDLE_SECONDS)()
        except queue.Empty:
            with _lock:
                if inbox in _idle:
                    _idle.remove(inbox)
                    return
        else:
            with _lock:
                _idle.append(inbox)
            tell()


def _tell(loop: asyncio.AbstractEventLoop, call: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # The loop has been closed.
        loop.call_soon_threadsafe(call)
