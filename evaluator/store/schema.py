"""The tables, and the steps that bring an older store up to date."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from evaluator.errors import InputError
from evaluator.store import upgrades

MIGRATIONS: tuple[tuple[str | Callable[[sqlite3.Connection], None], ...], ...] = (
    (
        """CREATE TABLE runs (
            serial INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            request_id TEXT UNIQUE,
            request_digest TEXT NOT NULL,
            spec TEXT NOT NULL,
            conditions TEXT NOT NULL,
            state TEXT NOT NULL,
            stop_cause TEXT,
            error TEXT,
            owner TEXT,                            -- the process that holds the lease
            adoptable INTEGER NOT NULL DEFAULT 0,  -- a server goes on with it unasked
            cancelling INTEGER NOT NULL DEFAULT 0,
            created REAL NOT NULL,
            started REAL NOT NULL,                 -- of the current spell of work
            touched REAL NOT NULL,                 -- its last write
            earlier_seconds REAL NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX adoptable_runs ON runs (serial) WHERE adoptable",
        """CREATE TABLE trials (
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            exercise TEXT NOT NULL,
            sample INTEGER NOT NULL,
            outcome TEXT,
            record TEXT NOT NULL,
            PRIMARY KEY (run, exercise, sample)
        )""",
        """CREATE TABLE attempts (
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            exercise TEXT NOT NULL,
            sample INTEGER NOT NULL,
            number INTEGER NOT NULL,
            turn INTEGER NOT NULL,
            attempt TEXT NOT NULL,
            PRIMARY KEY (run, exercise, sample, number, turn)
        )""",
        """CREATE TABLE tallies (
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            name TEXT NOT NULL,
            counts TEXT NOT NULL,
            PRIMARY KEY (run, name)
        )""",
        """CREATE TABLE events (
            cursor INTEGER PRIMARY KEY AUTOINCREMENT,
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            record TEXT NOT NULL
        )""",
        "CREATE INDEX events_of_run ON events (run, cursor)",
    ),
    (
        # The version of the rules by which the run's tallies were counted.
        "ALTER TABLE runs ADD COLUMN scoring TEXT",
        "ALTER TABLE trials ADD COLUMN sort_key TEXT",
        "UPDATE trials SET sort_key = sort_key(exercise)",
        "CREATE INDEX trials_in_order ON trials (run, sort_key, exercise, sample)",
        "ALTER TABLE runs ADD COLUMN from_bundle INTEGER NOT NULL DEFAULT 0",
    ),
    (
        """CREATE TABLE set_aside (                -- replies from before the run's grader changed
            serial INTEGER PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            exercise TEXT NOT NULL,
            sample INTEGER NOT NULL,
            attempt TEXT NOT NULL,
            follows TEXT                           -- the attempt whose feedback it answered
        )""",
        "CREATE INDEX set_aside_of_trial ON set_aside (run, exercise, sample)",
        upgrades.to_format_3,
    ),
)
"""Entry n takes a store from version n to n + 1. Append; never change one that was released."""


def is_current(db: sqlite3.Connection, path: Path) -> bool:
    if (found := version(db)) > len(MIGRATIONS):
        raise InputError(
            f"The store {path} has schema version {found}, but this evaluator reads only up to "
            f"{len(MIGRATIONS)}. Upgrade evaluator, or set EVALUATOR_HOME to another folder."
        )
    return found == len(MIGRATIONS)


def migrate(db: sqlite3.Connection) -> None:
    """Call it inside a write transaction, so that it happens once and wholly."""
    for step in range(version(db), len(MIGRATIONS)):
        for statement in MIGRATIONS[step]:
            if callable(statement):
                statement(db)
            else:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {step + 1}")


def version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
