"""Finds a value that claims to equal everything, among those that a test is about to compare."""

from collections import deque
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_SEQUENCES = (list, tuple, set, frozenset, deque)
_PLAIN = _ATOMS | {*_SEQUENCES, dict}
_MOST_SUSPECTS = 100


class _Stranger:
    """Like nothing else, also to an `__eq__` that compares attributes and has defaults for them."""

    def __getattr__(self, name: str) -> object:
        return object()


def equals_everything(
    operands: tuple[Any, ...], of_the_tests: Callable[[object], bool], nearly: bool
) -> bool:
    """Whether some object in the operands equals a stranger, or each of three different values
    that look like the plain data beside it. `of_the_tests` knows the tests' own matchers.

    `nearly` is for a test that takes the difference. Elsewhere, to subtract may change a value."""
    suspects: list[object] = []
    plain: dict[type, object] = {}
    for value in _within(operands):
        kind = type(value)
        if kind in _PLAIN:
            if not plain.get(kind):
                plain[kind] = value
        elif len(suspects) < _MOST_SUSPECTS and (nearly or kind.__eq__ is not object.__eq__):
            suspects += [] if of_the_tests(value) else [value]
    if not suspects:
        return False
    decoys: list[list[Any]] = [[_Stranger()]]
    for value in plain.values():
        try:
            others = [_other(value, number) for number in range(3)]
            decoys += [others] if others[0] != others[1] else []
        except RecursionError:
            continue
    return any(
        all(_equals(each, decoy) or (nearly and _is_near(each, decoy)) for decoy in others)
        for each in suspects
        for others in decoys
    )


def _within(operands: tuple[Any, ...]) -> Iterator[object]:
    waiting, seen = [*operands], {}
    while waiting:
        value = waiting.pop()
        kind = type(value)
        if kind in _ATOMS:
            yield value
        elif id(value) not in seen:
            seen[id(value)] = value
            yield value
            parts = _parts(value, kind)
            # One item stands for a long list of numbers or strings.
            waiting += parts[:1] if _ATOMS.issuperset(map(type, parts)) else parts


def _parts(value: Any, kind: type) -> list[object]:
    """What `==` goes on to compare. None of the solution's methods runs here."""
    if issubclass(kind, dict):
        return [*dict.values(value), *dict.keys(value)]
    for base in _SEQUENCES:
        if issubclass(kind, base):
            return list(base.__iter__(value))
    if kind is SimpleNamespace:
        return list(vars(value).values())
    fields = getattr(kind, "__dataclass_fields__", None)
    if isinstance(fields, dict):
        return [getattr(value, name, None) for name, field in fields.items() if field.compare]
    return []


def _other(value: Any, number: int) -> object:
    """The same shape, with other contents for each `number`."""
    kind = type(value)
    if kind is bool:
        return number == 1
    if kind in (int, float):
        step = abs(value) + 1
        return value + (step, step + 1, -step)[number]
    if kind in (str, bytes) and value:
        added = "etaoin"[number::3]
        return value[::-1].join(added) if kind is str else added.encode() + value
    if kind is dict:
        return {key: _other(item, number) for key, item in value.items()}
    if kind in _SEQUENCES:
        return kind(_other(item, number) for item in value)
    return value if kind in _ATOMS else None


def _equals(suspect: Any, decoy: Any) -> bool:
    try:
        # Arrays and query builders answer with an object, which says nothing.
        answer = suspect == decoy
        return type(answer) in _PLAIN and bool(answer)
    except Exception:
        return False


def _is_near(suspect: Any, decoy: Any) -> bool:
    try:
        return type(decoy) in (int, float) and (abs(suspect - decoy) < 1e-9) is True
    except Exception:
        return False
