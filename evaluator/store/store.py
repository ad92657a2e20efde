"""The store of one EVALUATOR_HOME."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from evaluator.analysis.results import TrialRecord
from evaluator.store.database import Database, StoreError
from evaluator.store.leases import Leases
from evaluator.store.privacy import make_private
from evaluator.store.records import Run
from evaluator.store.runs import RunTable, has_stale_scores, read_run, rescore
from evaluator.store.trials import TrialTable, events


class Store:
    def __init__(self, home: Path) -> None:
        make_private(home)
        self._database = Database(home / "evaluator.sqlite")
        self._leases = Leases(home)
        self.runs = RunTable(self._database, self._leases)
        self.trials = TrialTable(self._database)
        # A store that can't be written still shows the scores that it holds.
        with suppress(StoreError):
            if self._database.read_now(has_stale_scores):
                self._database.write_now(rescore)

    async def events_since(
        self, run_id: str, cursor: int, size: int
    ) -> tuple[list[tuple[int, TrialRecord]], Run | None]:
        """The trials that ended after the cursor and, if no more than these, the run as it stood at
        the same moment."""

        def work(db: sqlite3.Connection) -> tuple[list[tuple[int, TrialRecord]], Run | None]:
            ended = events(db, run_id, cursor, size)
            return ended, read_run(db, run_id) if len(ended) < size else None

        return await self._database.read(work)

    def close(self) -> None:
        """Gives up any lease that is still held."""
        self._database.close()
        self._leases.leave()
