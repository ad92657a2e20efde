"""Content digests, the same on every machine."""

import hashlib
import json

from evaluator.plain import to_plain


def digest(*values: object) -> str:
    """SHA-256 of JSON-like values, which may also hold bytes and dataclasses."""
    text = json.dumps(values, sort_keys=True, default=_hashed_or_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def _hashed_or_plain(value: object) -> object:
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else to_plain(value)
