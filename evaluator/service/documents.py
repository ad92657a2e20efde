"""Stored runs as the documents that `evaluator.analysis` compares and exports.

A trial's document is `to_dict` of its message. The message itself is never built, since that would
be most of the work of a large export.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from evaluator_client import to_dict, v1

from evaluator.analysis.checks import checks
from evaluator.analysis.documents import Document
from evaluator.analysis.results import TrialRecord
from evaluator.attempt import Attempt
from evaluator.service.convert import printable

StoredTrial = tuple[TrialRecord, Sequence[Attempt] | None]
"""A trial and, if they are wanted, its transcripts."""

_Convert = Callable[[Any], Any]


def run_document(run: v1.Run, trials: list[Document]) -> Document:
    return to_dict(run) | {"trials": trials}


def trial_documents(trials: Iterable[StoredTrial]) -> list[Document]:
    return [_trial_document(*each) for each in trials]


def _trial_document(trial: TrialRecord, transcripts: Sequence[Attempt] | None) -> Document:
    document: Document = _converter(v1.Trial.DESCRIPTOR)(trial)
    if transcripts is not None:
        for attempt, transcript in zip(document["attempts"], transcripts, strict=True):
            attempt["transcript"] = _converter(v1.Transcript.DESCRIPTOR)(transcript)
    return document | {
        "checks": checks(trial),
        "first_checks": checks(trial, first=True),
        "malformed_replies": trial.malformed_replies,
        "tests_unseen": trial.tests_unseen,
    }


@cache
def _converter(message: Any) -> _Convert:
    """Turns a dataclass into a dict with the fields of the message that has this descriptor."""
    fields = [(each.name.removesuffix("_json"), _field_converter(each)) for each in message.fields]

    def convert(source: object) -> Document:
        # A record has no `transcript`.
        return {
            name: None if (value := getattr(source, name, None)) is None else plain(value)
            for name, plain in fields
        }

    return convert


def _field_converter(field: Any) -> _Convert:
    if field.name.endswith("_json"):
        return lambda value: json.loads(json.dumps(dict(value)))
    if field.message_type and field.message_type.GetOptions().map_entry:
        entry = _item_converter(field.message_type.fields_by_name["value"])
        return lambda values: _sorted_map(values, entry)
    item = _item_converter(field)
    return (lambda values: [item(each) for each in values]) if field.is_repeated else item


def _item_converter(field: Any) -> _Convert:
    if field.message_type:
        return _converter(field.message_type)
    if field.enum_type:
        return str
    if field.type == field.TYPE_STRING:
        return lambda text: printable(str(text))
    return type(field.default_value)


def _sorted_map(values: Mapping[str, object], entry: _Convert) -> Document:
    return dict(sorted({printable(key): entry(value) for key, value in values.items()}.items()))
