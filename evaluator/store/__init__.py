"""Runs, trials and transcripts in SQLite. Several processes may share one store."""

from evaluator.store.database import StoreError
from evaluator.store.records import (
    NotFoundError,
    Run,
    State,
    Stop,
    StopCause,
)
from evaluator.store.store import Store

__all__ = [
    "NotFoundError",
    "Run",
    "State",
    "Stop",
    "StopCause",
    "Store",
    "StoreError",
]
