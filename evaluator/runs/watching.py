"""Follows a run through the store, so that any process can watch and none holds the run up."""

import time
from collections.abc import AsyncIterator

from evaluator.analysis.results import TrialRecord
from evaluator.runs.context import ServiceContext
from evaluator.runs.errors import ClosingError
from evaluator.runs.progress import Notice, NoticeReader
from evaluator.runs.scheduler import Scheduler
from evaluator.store import Run

_BATCH = 200
_POLL_SECONDS = 0.15


async def watch(
    services: ServiceContext, scheduler: Scheduler, run_id: str, cursor: int
) -> AsyncIterator[tuple[int, Run | TrialRecord | Notice]]:
    """Events with their cursors. The last is the run, stopped."""
    run_id = (await services.store.runs.get(run_id)).id
    notices, seen, due = NoticeReader(), None, 0.0
    feed = state = None
    while True:
        # It is kept, since a short run may end before its warnings have been passed on.
        feed = scheduler.feeds.get(run_id) or feed
        revision = await services.store.runs.revision(run_id), scheduler.calls_in_flight(run_id)
        began = time.monotonic()
        if (revision != seen and (began >= due or revision[0][1:] != state)) or scheduler.closing:
            ended, run = await services.store.events_since(run_id, cursor, _BATCH)
            took = time.monotonic() - began
            # The next server will go on with the run, so its pause must not look like its end.
            if scheduler.closing:
                raise ClosingError
            for cursor, trial in ended:
                yield cursor, trial
            if run is None:
                continue
            for notice in notices.fresh(feed) if not run.state.active else ():
                if notice.warning:
                    yield cursor, notice
            yield cursor, run
            if not run.state.active:
                return
            seen, state, due = revision, revision[0][1:], began + _until_next_read(took)
        for notice in notices.fresh(feed):
            yield cursor, notice
        await scheduler.wait(run_id, _POLL_SECONDS)


def _until_next_read(took: float) -> float:
    """Scoring takes a hundredth of the time, or up to a fifth so as to come once a second."""
    return max(5 * took, min(100 * took, 1))
