"""The ranges of options. A check gives None for a good value, and else what it should be."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from evaluator.edits import format_names
from evaluator.errors import InputError

Check = Callable[[Any], str | None]

_LONGEST_TEXT = 200
_MOST_STATED = 32


def require(check: Check, value: object, field: str) -> None:
    """`field` is the request field that holds the value. None is unset, and so good."""
    if value is not None and (complaint := check(value)):
        raise InputError(f"`{field}` {complaint}.", field)


def between(least: int, most: int = 2**31 - 1) -> Check:
    return _number(lambda value: least <= value <= most, f"from {least} to {most}")


def one_of(*names: str) -> Check:
    wanted = f"should be one of {', '.join(names)}"
    return lambda name: None if name in names else f"{wanted}, not {name!r:.60}"


def _number(holds: Callable[[float], bool], wanted: str) -> Check:
    return lambda value: None if holds(value) else f"should be {wanted}, not {value}"


def _matching(pattern: str, complaint: str) -> Check:
    """The value stays out of the message: it may be a key that was pasted in the wrong place."""
    return lambda text: None if re.fullmatch(pattern, text, re.DOTALL) else complaint


not_negative = _number(lambda value: 0 <= value < math.inf, "0 or more")
positive = _number(lambda value: 0 < value < math.inf, "a number above 0")
budget = _number(lambda value: value > 0, "more than 0")
not_blank = _matching(r"\s*\S.*", "should not be empty")
short = _matching(f".{{0,{_LONGEST_TEXT}}}", f"is too long: keep it to {_LONGEST_TEXT} characters")
url = _matching(r"|(?i:https?)://\S+", "is not a URL: it should start with http:// or https://")
variable = _matching(r"|[^\W\d]\w*", "should be the name of a variable, not its value")


def edit_format(name: str) -> str | None:
    return one_of(*format_names())(name)


def few_and_short(table: Mapping[str, str]) -> str | None:
    if len(table) > _MOST_STATED or any(len(k + v) > _LONGEST_TEXT for k, v in table.items()):
        return f"should hold at most {_MOST_STATED} entries of {_LONGEST_TEXT} characters"
    return None
