"""A process of an older release would fail if its store were migrated under it.

Those releases leave no mark of their own, but they keep the store's file open while they live.
"""

import os
import sqlite3
import time
from pathlib import Path

import psutil

from evaluator.errors import InputError
from evaluator.store.leases import Leases

PATIENCE_SECONDS = 3.0
"""Another command may be passing by, only to find that it must wait for this migration."""


def begin_alone(db: sqlite3.Connection, path: Path) -> None:
    """Begins a write transaction once no other process has the store open, or raises."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    db.execute("PRAGMA busy_timeout = 0")
    while not _began_alone(db, path):
        if time.monotonic() > deadline:
            holders = ", ".join(map(str, _processes_with(path)))
            raise InputError(
                f"The store {path} needs an upgrade, but an older evaluator is using it"
                + (f" (process {holders})" if holders else "")
                + ". Stop that one first, or reach it with --server if it is a server."
            )
        time.sleep(0.1)


def _began_alone(db: sqlite3.Connection, path: Path) -> bool:
    # Only in WAL mode does an idle connection hold a lock.
    if db.execute("PRAGMA journal_mode").fetchone()[0] != "wal" and (
        Leases(path.parent).any_alive() or _processes_with(path)
    ):
        return False
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    try:
        db.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        db.execute("PRAGMA locking_mode = NORMAL")
        return False
    return True


def _processes_with(path: Path) -> list[int]:
    return [
        each.pid
        for each in psutil.process_iter(["open_files"], ad_value=())
        if each.pid != os.getpid() and any(f.path == str(path) for f in each.info["open_files"])
    ]
