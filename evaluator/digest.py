"""Content digests, the same on every machine."""

import hashlib
import json
from dataclasses import field, fields, is_dataclass
from typing import TypeVar

from evaluator.plain import to_plain

T = TypeVar("T")


def added(default: T) -> T:
    """For a new field of a dataclass whose digests are stored. At its default it changes none."""
    return field(default=default, metadata={added: True})


def digest(*values: object) -> str:
    """SHA-256 of JSON-like values, which may also hold bytes and dataclasses."""
    text = json.dumps(values, sort_keys=True, default=_hashed_or_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def _hashed_or_plain(value: object) -> object:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if is_dataclass(value):
        given = ((each, getattr(value, each.name)) for each in fields(value) if each.compare)
        return {f.name: v for f, v in given if not (added in f.metadata and v == f.default)}
    return to_plain(value)
