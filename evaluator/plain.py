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
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a {type(value).__name__} has no JSON form")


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
