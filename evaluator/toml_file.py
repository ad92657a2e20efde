"""Reads a TOML file into a pydantic model, and explains its first fault in one line."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

from evaluator.errors import InputError
from evaluator.suggest import did_you_mean
from evaluator.text import decode_prose

_Model = TypeVar("_Model", bound=BaseModel)
_EXPECTED = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "list_type": 'should be a list, such as ["a", "b"]',
    "string_type": "should be text in quotes",
    "bool_type": "should be true or false",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
}


class Table(BaseModel):
    """A table that refuses unknown keys, and values of another type."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True
    )


def matching(pattern: str, expected: str) -> AfterValidator:
    """A check of text whose fault omits the value, which may be a key pasted in the wrong place."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.DOTALL):
            raise PydanticCustomError("mismatch", "{expected}", {"expected": expected})
        return text

    return AfterValidator(check)


Text = Annotated[str, matching(r"\s*\S.*", "should not be empty")]


def read_toml(path: Path, model: type[_Model], field: str) -> _Model:
    """`field` is the request field that led to the file. Validators get its folder as context."""
    try:
        table = tomllib.loads(decode_prose(path.read_bytes(), str(path), field))
        return model.model_validate(table, context=path.absolute().parent)
    except OSError as error:
        raise InputError(f"Cannot read the {field} {path}: {error.strerror}.", field) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", field) from None
    except ValidationError as error:
        # A mistyped key explains the missing one.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(first, model)}", field) from None


def _explain(fault: ErrorDetails, model: type[BaseModel]) -> str:
    place, kind = fault["loc"], fault["type"]
    wanted = _EXPECTED.get(kind, fault["msg"]).removeprefix("Input ").removeprefix("Value error, ")
    if not place:
        return f"{wanted}."
    key = _name(place)
    if kind == "extra_forbidden":
        keys = _keys(_type_at(model, place[:-1]))
        hint = did_you_mean(str(place[-1]), {name: name for name in keys})
        return f"unknown key {key}. {hint or 'The keys there are ' + ', '.join(keys) + '.'}"
    if kind == "missing":
        return f"{key} is missing. Add it."
    if (kind == "model_type" and isinstance(place[-1], int)) or (
        kind == "list_type" and _keys(_type_at(model, (*place, 0)))
    ):
        return f"each {key.removesuffix('s')} needs a table of its own, headed [[{key}]]."
    if kind == "mismatch":
        return f"{key} {wanted}."
    return f"{key} {wanted}, not {fault['input']!r:.60}."


def _name(place: Sequence[str | int]) -> str:
    for index, part in enumerate(place[:-1]):
        if isinstance(part, int):
            return f"{_name(place[index + 1 :])} in [[{_name(place[:index])}]] entry {part + 1}"
    return ".".join(p if p.isprintable() else repr(p) for p in place if isinstance(p, str))


def _type_at(kind: object, place: Sequence[str | int]) -> object:
    for part in place:
        kind = _keys(kind).get(str(part)) or next(reversed(get_args(kind)), None)
        # Through `X | None` and `Annotated[X, ...]`, to a table or a container.
        while get_origin(kind) not in (None, list, dict):
            kind = get_args(kind)[0]
    return kind


def _keys(kind: object) -> dict[str, object]:
    """A table's keys with their types. Other types have none."""
    fields = getattr(kind, "model_fields", {})
    return {field.alias or name: field.annotation for name, field in fields.items()}
