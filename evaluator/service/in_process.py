"""The service inside a command's own process, on a socket that only this user can reach."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from evaluator import folders
from evaluator.service.listener import ListenConfig
from evaluator.service.server import ServerOptions, run_server
from evaluator.store.sqlite_file import adjust_reserve


@contextmanager
def local_service(options: ServerOptions) -> Iterator[str]:
    """Gives the address. The service has a thread of its own, so the caller may block."""
    started: Future[None] = Future()
    stop: Future[None] = Future()

    async def serve(address: str) -> None:
        try:
            async with run_server(ListenConfig(address), options):
                started.set_result(None)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    adjust_reserve(options.home)  # On a full disk, the socket's folder needs room too.
    with folders.for_sockets() as folder:
        address = f"unix:{folder}/socket"
        thread = threading.Thread(target=asyncio.run, args=(serve(address),), daemon=True)
        thread.start()
        try:
            started.result()
            yield address
        finally:
            stop.set_result(None)
            thread.join()
