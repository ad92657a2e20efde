"""SQLite transactions, kept off the event loop: one thread writes and one reads."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from evaluator.errors import EvaluatorError
from evaluator.store import schema
from evaluator.suites.order import natural

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

_TRANSIENT_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


class StoreError(EvaluatorError):
    """The store cannot be read or written. A `transient` fault, such as a full disk, may clear."""

    def __init__(self, path: Path, error: sqlite3.Error | OSError) -> None:
        self.transient = getattr(error, "sqlite_errorcode", 0) & 0xFF in _TRANSIENT_FAULTS
        fix = "Free some disk space." if self.transient else "Set EVALUATOR_HOME to another folder."
        reason = getattr(error, "strerror", None) or error
        super().__init__(f"Cannot use the store {path}: {reason}. {fix}")


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait its turn when two processes switch a new file to WAL mode.
            with FileLock(path.with_suffix(".lock")):
                self._writing = self._connect()
                if not schema.is_current(self._writing, path):
                    self._writing.execute("PRAGMA journal_mode = WAL")
                    self._transact(self._writing, "BEGIN IMMEDIATE", schema.migrate)
            self._reading = self._connect()
        except (sqlite3.Error, OSError) as error:
            raise StoreError(path, error) from error
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._reader = ThreadPoolExecutor(1, "store-reader")

    def define(self, name: str, function: Callable[[str | None], bool]) -> None:
        """Makes a test of one value available in SQL."""
        for db in (self._reading, self._writing):
            db.create_function(name, 1, function)

    def read_now(self, work: Work[T]) -> T:
        """Blocks. For opening the store."""
        return self._transact(self._reading, "BEGIN", work)

    def write_now(self, work: Work[T]) -> T:
        """Blocks. For opening the store."""
        return self._transact(self._writing, "BEGIN IMMEDIATE", work)

    async def read(self, work: Work[T]) -> T:
        job = self._reader.submit(self._transact, self._reading, "BEGIN", work)
        return await asyncio.wrap_future(job)

    async def write(self, work: Work[T]) -> T:
        """Writes land in the order asked, even if the caller is cancelled: replies cost money."""
        job = self._writer.submit(self._transact, self._writing, "BEGIN IMMEDIATE", work)
        return await asyncio.shield(asyncio.wrap_future(job))

    def close(self) -> None:
        self._reader.shutdown()
        self._writer.shutdown()
        self._reading.close()
        self._writing.close()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        db.create_function("sort_key", 1, lambda name: natural(name)[0], deterministic=True)
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    def _transact(self, db: sqlite3.Connection, begin: str, work: Work[T]) -> T:
        try:
            with db:
                db.execute(begin)
                return work(db)
        except sqlite3.Error as error:
            raise StoreError(self._path, error) from error
