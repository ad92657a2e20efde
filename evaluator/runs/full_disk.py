"""A full disk pauses a run: stopping would drop the replies that wait to be stored."""

import asyncio
import errno
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from evaluator.errors import SolverError
from evaluator.runs.progress import post_notice
from evaluator.store import StoreError

T = TypeVar("T")

_log = logging.getLogger(__name__)
_PAUSE_SECONDS = 2


async def retry_on_disk_full(step: Callable[[], Awaitable[T]]) -> T:
    """Repeats the step for as long as it fails for want of disk space."""
    warned = False
    while True:
        try:
            return await step()
        except Exception as error:
            if not _lacks_room(error):
                raise
            if not warned:
                _log.warning("waiting for disk space: %s", error)
            warned = True
            post_notice(f"Paused: {error}")
        await asyncio.sleep(_PAUSE_SECONDS)


def _lacks_room(error: BaseException | None) -> bool:
    # A solver's error quotes a provider or an agent, whose disk is not ours.
    if error is None or isinstance(error, SolverError):
        return False
    if isinstance(error, StoreError):
        return error.transient
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return _lacks_room(error.__cause__)
