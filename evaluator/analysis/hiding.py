"""What may be published of a run whose tests are to stay hidden.

A solver can copy what it has read into anything that it writes, in any encoding. So no text is
searched for the tests: a text is published only if a list here names its field.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from evaluator.analysis.documents import Document

LEFT_OUT = "(left out, since it may quote the hidden tests)"


class _Show(Enum):
    WHOLE = auto()
    NOTICE = auto()
    """The reader is told that there was a text."""


_Fields = Mapping[str, "_Show | _Fields"]
"""Numbers need no entry. Any other field that has none is emptied."""


def _whole(names: str) -> _Fields:
    return dict.fromkeys(names.split(), _Show.WHOLE)


_RUN: _Fields = {
    **_whole("id model title settings source state stop_cause create_time end_time"),
    **_whole("spec conditions summary breakdown"),
    "error": _Show.NOTICE,
}
_TRIAL: _Fields = {
    **_whole("exercise language tier tags outcome cause checks first_checks"),
    "error": _Show.NOTICE,
}
_VERDICT = _whole("status expected_from")
_EDIT = _whole("status repairs fault")
_ATTEMPT: _Fields = {
    **_whole("edit_status verdict ending repairs fault faults flags"),
    **_whole("usage architect_usage editor_usage"),
    "flagged_lines": {**_whole("name"), "text": _Show.NOTICE},
    "transcript": {
        "reply": {"text": _Show.NOTICE},
        "edit": {**_EDIT, "error": _Show.NOTICE},
        "verdict": _VERDICT,
    },
}
_UNINFORMED_ATTEMPT: _Fields = {
    **_ATTEMPT,
    **_whole("hint"),
    "flagged_lines": {**_whole("name path"), "text": _Show.NOTICE},
    "transcript": {
        **_whole("prompt"),
        "reply": _whole("text reasoning sent dropped steps"),
        "edit": {**_EDIT, **_whole("error files diff tool_calls")},
        "verdict": _VERDICT,
    },
}
"""Of a solver that has been told nothing of the tests."""


def without_tests(run: Document) -> Document:
    return _only(_RUN, run) | {"trials": [_trial(each) for each in run["trials"]]}


def _trial(trial: Document) -> Document:
    attempts = [
        _only(_UNINFORMED_ATTEMPT if trial["tests_unseen"] and not index else _ATTEMPT, attempt)
        for index, attempt in enumerate(trial["attempts"])
    ]
    return _only(_TRIAL, trial) | {"attempts": attempts}


def _only(fields: _Fields, document: Document) -> Document:
    return {name: _published(fields.get(name), value) for name, value in document.items()}


def _published(shown: "_Show | _Fields | None", value: Any) -> Any:
    if shown is _Show.WHOLE or not value or isinstance(value, int | float):
        return value
    if shown is _Show.NOTICE:
        return LEFT_OUT
    if shown is None:
        return type(value)()
    return (
        [_only(shown, each) for each in value] if isinstance(value, list) else _only(shown, value)
    )
