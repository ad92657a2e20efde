"""Dataclasses to JSON and back."""

import json
from typing import TypeVar

from evaluator.plain import build, to_plain

T = TypeVar("T")


def encode(value: object) -> str:
    # Escaping all but ASCII keeps even a lone surrogate in a reply, which UTF-8 cannot hold.
    return json.dumps(value, default=to_plain, separators=(",", ":"))


def decode(kind: type[T], text: str) -> T:
    return build(kind, json.loads(text))
