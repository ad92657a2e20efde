"""Answers the system calls that a seccomp filter passes to this process."""

import os
import select
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from seccompy.notify import Listener, Notification


@contextmanager
def serving(
    open_listener: Callable[[], Listener], answer: Callable[[Listener, Notification], None]
) -> Iterator[None]:
    """Opens a listener in a thread of its own, and answers its calls until the block ends."""
    done = os.eventfd(0)
    opened: Future[None] = Future()

    def serve() -> None:
        try:
            listener = open_listener()
        except Exception as error:
            opened.set_exception(error)
            return
        opened.set_result(None)
        with listener:
            waiting = select.poll()
            waiting.register(listener, select.POLLIN)
            waiting.register(done, select.POLLIN)
            while waiting.poll() == [(listener.fileno(), select.POLLIN)]:
                with suppress(OSError):  # The caller has died.
                    answer(listener, listener.recv())

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield opened.result()
    finally:
        os.eventfd_write(done, 1)
        thread.join()
        os.close(done)
