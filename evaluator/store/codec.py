"""Dataclasses to JSON and back."""

import json
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from evaluator.plain import to_plain

T = TypeVar("T")


def encode(value: object) -> str:
    # Escaping all but ASCII keeps even a lone surrogate in a reply, which UTF-8 cannot hold.
    return json.dumps(value, default=to_plain, separators=(",", ":"))


def decode(kind: type[T], text: str) -> T:
    return build(kind, json.loads(text))


def build(kind: type[T], plain: object) -> T:
    """A dataclass from plain values. Missing fields take their defaults."""
    value: T = _adapter(kind).validate_python(plain)  # type: ignore[arg-type]
    return value


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
