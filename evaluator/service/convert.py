"""Dataclasses to messages and back. A field of a message is the attribute of the same name."""

import json
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, TypeVar

from evaluator_client import v1
from evaluator_client.plain import enum_prefix
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.attempt import Attempt
from evaluator.errors import InputError
from evaluator.exercise import Solution
from evaluator.plain import build
from evaluator.spec.codec import spec_to_plain, with_concurrency, without_keys
from evaluator.store import Run
from evaluator.text import without_surrogates

M = TypeVar("M", bound=Message)
T = TypeVar("T")
_Put = Callable[[Any, str, Any], object]
"""Sets a message's field of this name."""

_DELETED = "\0"
"""A map of strings cannot hold None."""


def to_message(kind: type[M], value: object, **others: object) -> M:
    """`others` gives the fields that are not attributes of the value; None leaves one unset."""
    message = kind()
    _fill(message, value, others)
    return message


def run_message(run: Run) -> v1.Run:
    spec = with_concurrency(without_keys(run.spec))
    return to_message(
        v1.Run, run, spec=spec_to_plain(spec), model=spec.shown_name, baseline=bool(spec.baseline)
    )


def trial_message(trial: TrialRecord, transcripts: list[Attempt] | None = None) -> v1.Trial:
    message = to_message(v1.Trial, trial, attempts=None, reference_diff=None)
    attempts = [_attempt_message(each) for each in trial.attempts]
    if transcripts is not None:
        for attempt, transcript in zip(attempts, transcripts, strict=True):
            _fill(attempt.transcript, transcript, {})
    message.attempts.extend(attempts)
    return message


def from_message(kind: type[T], message: Message) -> T:
    """Fields that are unset or empty take the dataclass's defaults."""
    return build(kind, given(message))


def given(message: Message) -> dict[str, Any]:
    """The fields that the sender set."""
    values: dict[str, Any] = {}
    for field, value in message.ListFields():
        if isinstance(value, Message):
            values[field.name] = given(value)
        elif field.name.endswith("_json"):
            values[field.name.removesuffix("_json")] = _json_object(value, field.name)
        elif field.enum_type:
            if value not in field.enum_type.values_by_number:
                raise InputError(f"{value} is not a value of {field.name}.", field.name)
            name = field.enum_type.values_by_number[value].name
            values[field.name] = name.removeprefix(enum_prefix(field.enum_type)).lower()
        elif field.is_repeated:
            values[field.name] = dict(value) if isinstance(value, Mapping) else list(value)
        else:
            values[field.name] = value
    return values


def solution_of(files: Mapping[str, str]) -> Solution:
    return {path: None if text == _DELETED else text for path, text in files.items()}


def printable(text: str) -> str:
    """A reply may hold half a surrogate pair, which no protobuf string can."""
    return without_surrogates(text, "\ufffd")


def _attempt_message(attempt: AttemptRecord) -> v1.Attempt:
    return to_message(v1.Attempt, attempt, transcript=None)


def _json_object(text: str, field: str) -> dict[str, object]:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{field} is not JSON: {error}.", field) from None
    if not isinstance(value, dict):
        raise InputError(f"{field} must be a JSON object.", field)
    return value


def _fill(message: Any, source: object, others: Mapping[str, object]) -> None:
    message.SetInParent()
    member = source.__getitem__ if isinstance(source, Mapping) else partial(getattr, source)
    for name, attribute, put in _fields(message.DESCRIPTOR):
        if (value := others[name] if name in others else member(attribute)) is not None:
            put(message, name, value)


@cache
def _fields(kind: Any) -> list[tuple[str, str, _Put]]:
    return [(field.name, field.name.removesuffix("_json"), _put(field)) for field in kind.fields]


def _put(field: Any) -> _Put:
    if field.name.endswith("_json"):
        return lambda message, name, value: setattr(message, name, json.dumps(dict(value)))
    if field.is_repeated:
        return lambda message, name, value: _fill_many(getattr(message, name), value)
    if field.message_type is Timestamp.DESCRIPTOR:
        return lambda message, name, value: getattr(message, name).FromDatetime(value)
    if field.message_type:
        return lambda message, name, value: _fill(getattr(message, name), value, {})
    if field.enum_type:
        prefix = enum_prefix(field.enum_type)
        return lambda message, name, value: setattr(message, name, prefix + value.upper())
    if field.type == field.TYPE_STRING:
        return lambda message, name, value: setattr(message, name, printable(value))
    return setattr


def _fill_many(container: Any, values: Any) -> None:
    if not isinstance(values, Mapping):
        for value in values:
            if isinstance(value, str):
                container.append(printable(value))
            else:
                _fill(container.add(), value, {})
        return
    for key, value in values.items():
        if value is None:
            container[printable(key)] = _DELETED
        elif isinstance(value, str | int):
            container[printable(key)] = printable(value) if isinstance(value, str) else value
        else:
            _fill(container[printable(key)], value, {})
