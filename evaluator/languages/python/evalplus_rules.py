"""The tasks of HumanEval+ and MBPP+ that EvalPlus treats specially, since JSON has no tuples,
sets or complex numbers, and some tasks have several right answers."""

from collections.abc import Callable
from typing import Any

_Convert = Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


def _each(convert: _Convert, kind: _Convert = list) -> _Convert:
    return lambda items: kind(map(convert, items))


def _inner_tuple(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _all_tuples(value: Any) -> Any:
    return tuple(map(_all_tuples, value)) if isinstance(value, list) else value


def _set_or_empty_dict(value: Any) -> Any:
    return set(value) if value and isinstance(value, list) else {}


def _tuple_values(table: dict[str, Any]) -> Any:
    return {key: tuple(value) for key, value in table.items()}


def _mbpp(numbers: str) -> list[str]:
    return [f"Mbpp/{number}" for number in numbers.split()]


# For each argument in turn. The last one also serves for any further arguments.
_BY_NUMBERS: dict[str, list[_Convert]] = {
    "2 116 132 143 222 261 273 394 399 421 424 429 470 560 579 596 616 630": [tuple],
    "726 740 744 809": [tuple],
    "63 64 70 94 120 237 272 299 400 409 417 438 473 614 780": [_each(tuple)],
    "75 413 444 753": [_each(tuple), _same],
    "106 750": [_same, tuple],
    "115": [_each(_set_or_empty_dict)],
    "124": [float, complex],
    "250 307 405 446 617 720 763 808": [tuple, _same],
    "252": [complex],
    "259 401 445": [_each(tuple, tuple)],
    "278": [_each(_inner_tuple, tuple)],
    "580 615 791": [_all_tuples],
    "722": [_tuple_values, _same],
}
_CONVERSIONS = {task: each for numbers, each in _BY_NUMBERS.items() for task in _mbpp(numbers)}
# The names are those of functions in harness/calls/differential.py.
_COMPARISONS = {
    **dict.fromkeys(_mbpp("2 7 111 140 232 249 579 769"), "same_set"),
    **dict.fromkeys(_mbpp("737 787 794"), "is_none"),
    "Mbpp/558": "digit_distance",
    "Mbpp/581": "pyramid",
    "HumanEval/32": "is_root",
}


def comparison(task_id: str) -> str:
    return _COMPARISONS.get(task_id, "equal")


def arguments(task_id: str, inputs: list[list[Any]]) -> list[list[Any]]:
    conversions = _CONVERSIONS.get(task_id, [_same])
    last = len(conversions) - 1
    return [[conversions[min(i, last)](arg) for i, arg in enumerate(args)] for args in inputs]
