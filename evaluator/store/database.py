"""SQLite transactions, kept off the event loop: one thread writes and one reads."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from evaluator.errors import EvaluatorError
from evaluator.store import sqlite_file

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

_TRANSIENT_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


class StoreError(EvaluatorError):
    """The store cannot be read or written. A `transient` fault, such as a full disk, may clear."""

    def __init__(self, path: Path, error: sqlite3.Error | OSError) -> None:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        self.transient = code in _TRANSIENT_FAULTS
        fix = "Free some disk space." if self.transient else "Set EVALUATOR_HOME to another folder."
        if code == sqlite3.SQLITE_READONLY:
            fix = "Make it and its folder writable, or set EVALUATOR_HOME to another folder."
        reason = getattr(error, "strerror", None) or error
        super().__init__(f"Cannot use the store {path}: {reason}. {fix}")


class _Connection:
    """For one thread at a time. It is opened anew after a fault, which may since have cleared."""

    def __init__(self, path: Path, file: Path, begin: str) -> None:
        self.functions: dict[str, Callable[[str | None], bool]] = {}
        self._path, self._file, self._begin = path, file, begin
        self._db: sqlite3.Connection | None = None
        self._durable: bool | None = None

    def transact(self, work: Work[T], durable: bool = True) -> T:
        try:
            db = self._db = self._db or self._open()
            if durable != self._durable:
                db.execute(f"PRAGMA synchronous = {'EXTRA' if durable else 'NORMAL'}")
                self._durable = durable
            with db:
                db.execute(self._begin)
                return work(db)
        except sqlite3.Error as error:
            self.close()
            raise StoreError(self._path, error) from error

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = self._durable = None

    def _open(self) -> sqlite3.Connection:
        db = sqlite_file.connect(self._file)
        if self._file != self._path:  # What was written to a copy would be lost.
            db.execute("PRAGMA query_only = ON")
        for name, function in self.functions.items():
            db.create_function(name, 1, function)
        return db


class Database:
    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        sqlite_file.adjust_reserve(self.folder)
        try:
            file = sqlite_file.prepare(path)
        except (sqlite3.Error, OSError) as error:
            raise StoreError(path, error) from error
        sqlite_file.adjust_reserve(self.folder)
        self._reading = _Connection(path, file, "BEGIN")
        self._writing = _Connection(path, file, "BEGIN IMMEDIATE")
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._reader = ThreadPoolExecutor(1, "store-reader")

    def define(self, name: str, function: Callable[[str | None], bool]) -> None:
        """Makes a test of one value available in SQL. Call it before any transaction."""
        self._reading.functions[name] = self._writing.functions[name] = function

    def read_now(self, work: Work[T]) -> T:
        """Blocks. For opening the store."""
        return self._reading.transact(work)

    def write_now(self, work: Work[T]) -> T:
        """Blocks. For opening the store."""
        return self._writing.transact(work)

    async def read(self, work: Work[T]) -> T:
        return await asyncio.wrap_future(self._reader.submit(self._reading.transact, work))

    async def write(self, work: Work[T], durable: bool = True) -> T:
        """Writes land in the order asked, even if the caller is cancelled: replies cost money.

        One that is not `durable` doesn't wait for the disk, so a power cut may undo it whole.
        """
        job = self._writer.submit(self._writing.transact, work, durable)
        return await asyncio.shield(asyncio.wrap_future(job))

    def close(self) -> None:
        self._reader.shutdown()
        self._writer.shutdown()
        self._reading.close()
        self._writing.close()
