"""Stores the trials of a run as they end."""

import asyncio
import math
import time
from functools import partial

from evaluator.runs.full_disk import retry_on_disk_full
from evaluator.store import Run
from evaluator.store.trials import Progress, TrialTable

_APART_SECONDS = 0.04


class Endings:
    """Trials that end in quick succession share a transaction, which costs more than grading a
    short function does. A reply that was paid for is in the store already."""

    def __init__(self, trials: TrialTable, run: Run) -> None:
        self._end = partial(trials.end, run)
        self._waiting: list[Progress] = []
        self._storing = asyncio.Lock()
        self._last = -math.inf

    async def store(self, ended: Progress) -> None:
        self._waiting.append(ended)
        async with self._storing:
            if any(each is ended for each in self._waiting):
                await asyncio.sleep(max(0, self._last + _APART_SECONDS - time.monotonic()))
                self._last = time.monotonic()
                await retry_on_disk_full(partial(self._end, batch := tuple(self._waiting)))
                del self._waiting[: len(batch)]
