"""Our values as the `json` module takes them, and back."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator

T = TypeVar("T")


def to_plain(value: object) -> object:
    """For `json.dumps(default=...)`."""
    kind: type = type(value)
    if (names := _field_names(kind)) is not None:
        return {name: getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} has no JSON form")


@cache
def _field_names(kind: type) -> tuple[str, ...] | None:
    """None unless it is a dataclass, and no mapping besides."""
    if issubclass(kind, Mapping) or not dataclasses.is_dataclass(kind):
        return None
    return tuple(field.name for field in dataclasses.fields(kind))


def build(kind: type[T], plain: object) -> T:
    """A dataclass from plain values. Missing fields take their defaults."""
    value: T = _validator(kind).validate_python(plain)  # type: ignore[arg-type]
    return value


@cache
def _validator(kind: type) -> SchemaValidator:
    return SchemaValidator(_failing_fast(TypeAdapter(kind).core_schema))


def _failing_fast(schema: Any) -> Any:
    """pydantic would otherwise keep an error for each of a million wrong items."""
    if isinstance(schema, list):
        return [_failing_fast(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    fast = {"fail_fast": True} if schema.get("type") in ("list", "tuple", "dict") else {}
    return {name: _failing_fast(value) for name, value in schema.items()} | fast
