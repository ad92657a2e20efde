"""Dataclasses to JSON and back."""

import json
from typing import TypeVar

from evaluator.plain import build, to_plain

T = TypeVar("T")

# Escaping all but ASCII keeps even a lone surrogate in a reply, which UTF-8 cannot hold.
_ENCODER = json.JSONEncoder(default=to_plain, separators=(",", ":"), check_circular=False)


def encode(value: object) -> str:
    return _ENCODER.encode(value)


def decode(kind: type[T], text: str) -> T:
    return build(kind, json.loads(text))
