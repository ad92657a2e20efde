"""Our values as the `json` module takes them."""

import dataclasses
from collections.abc import Mapping


def to_plain(value: object) -> object:
    """For `json.dumps(default=...)`."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a {type(value).__name__} has no JSON form")
