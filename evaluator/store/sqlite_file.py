"""The store's file on a disk that may be full, read-only or on another machine."""

import atexit
import logging
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psutil
from filelock import FileLock

from evaluator.errors import InputError
from evaluator.store import schema
from evaluator.store.holders import begin_alone
from evaluator.suites.order import natural

_log = logging.getLogger(__name__)

_RESERVE_BYTES = 8 << 20
_NETWORK_FILE_SYSTEMS = (
    *("nfs", "cifs", "smb", "9p", "afs", "ceph", "lustre", "gpfs", "beegfs", "virtiofs"),
    *("fuse.sshfs", "fuse.glusterfs", "fuse.ceph", "fuse.juicefs"),
)


def prepare(path: Path) -> Path:
    """Creates the store or brings it up to date. A current one is not written to.

    Gives the file to read, which is an upgraded copy if the store is old and read-only.
    """
    if path.exists():
        with closing(connect(path)) as db:
            current = _is_current(db, path)
            if not (os.access(path.parent, os.W_OK) and os.access(path, os.W_OK)):
                return path if current else _upgraded_copy(db)
            if current and _journal_mode(db) == _wanted_journal_mode(path):
                return path
    path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite does not wait its turn when two processes change a file's journal mode.
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            _upgrade(path)
        else:
            # It appears whole, so that an empty file is never one of ours.
            draft = path.with_suffix(".new")
            draft.unlink(missing_ok=True)
            draft.touch(0o600)
            _upgrade(draft)
            draft.replace(path)
    return path


def connect(path: Path) -> sqlite3.Connection:
    log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    if os.access(path, os.W_OK):
        # SQLite gives these two the mode that the store had when it made them, and keeps it.
        for each in (log, index):
            with suppress(OSError):
                if not os.access(each, os.W_OK):
                    each.chmod(path.stat().st_mode)
    # Reading a file in WAL mode needs an index beside it, unless nothing can change the file.
    frozen = not (os.access(path.parent, os.W_OK) or log.exists())
    db = sqlite3.connect(
        path.as_uri() + ("?immutable=1" if frozen else "?mode=rw"),
        uri=True,
        timeout=60,
        isolation_level=None,
        check_same_thread=False,
    )
    db.row_factory = sqlite3.Row
    db.create_function("sort_key", 1, lambda name: natural(name)[0], deterministic=True)
    try:
        db.execute("PRAGMA foreign_keys = ON")
        # Zeroing freed pages would make deleting a run need as much room as the run takes.
        db.execute("PRAGMA secure_delete = FAST")
    except sqlite3.Error:
        db.close()
        raise
    return db


def adjust_reserve(home: Path) -> None:
    """Even reading and deleting need a little room. So some is held back while the disk has
    plenty, and given up when it is full."""
    reserve = home / "reserve"
    # Other systems than Linux can read a store, and have no such call.
    with suppress(OSError, AttributeError):
        free = shutil.disk_usage(home).free
        if free < _RESERVE_BYTES // 2:
            reserve.unlink()
        elif free > 4 * _RESERVE_BYTES and not reserve.exists():
            with reserve.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, _RESERVE_BYTES)


def _is_current(db: sqlite3.Connection, path: Path) -> bool:
    if schema.version(db) == 0:
        raise InputError(
            f"The store {path} is empty, though it was once written. Restore it from a backup, "
            "or delete it to start a new one."
        )
    return schema.is_current(db, path)


def _upgrade(path: Path) -> None:
    with closing(connect(path)) as db:
        if not schema.is_current(db, path):
            with db:
                if older := schema.version(db):
                    begin_alone(db, path)
                    _log.warning(
                        f"Upgrading the store {path} from format {older} to "
                        f"{len(schema.MIGRATIONS)}. Older releases will not open it."
                    )
                else:
                    db.execute("BEGIN IMMEDIATE")
                schema.migrate(db)
    with closing(connect(path)) as db:
        db.execute(f"PRAGMA journal_mode = {_wanted_journal_mode(path)}")


def _upgraded_copy(store: sqlite3.Connection) -> Path:
    folder = tempfile.mkdtemp(prefix="evaluator-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (copy := Path(folder) / "evaluator.sqlite").touch()
    with closing(connect(copy)) as db:
        store.backup(db)
        with db:
            db.execute("BEGIN IMMEDIATE")
            schema.migrate(db)
    return copy


def _journal_mode(db: sqlite3.Connection) -> str:
    return str(db.execute("PRAGMA journal_mode").fetchone()[0])


def _wanted_journal_mode(path: Path) -> str:
    """WAL mode shares memory between its users, which a network file system can't provide."""
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    kind = max(reversed(mounts), key=lambda m: len(m.mountpoint)).fstype if mounts else ""
    return "delete" if kind.startswith(_NETWORK_FILE_SYSTEMS) else "wal"
