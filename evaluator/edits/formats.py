"""The two things that every format does: apply a reply, and write one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from evaluator import entry_points
from evaluator.edits import diff, diff_fenced, patch, udiff, whole
from evaluator.edits.added_format import AddedFormat, EditFormat
from evaluator.edits.changes import Change, changes
from evaluator.edits.document import BOM, split_lines
from evaluator.edits.placeholders import has_placeholder
from evaluator.edits.reasoning import read_answer
from evaluator.edits.result import EditFault, EditResult, EditRules, EditStatus, Repair, ToolCall
from evaluator.edits.state import Abandoned, EditState
from evaluator.edits.tools import TOOL_FORMATS, apply_calls, read_calls, write_calls
from evaluator.errors import InputError
from evaluator.text import without_surrogates


class _Format(Protocol):
    SHAPE: str

    def apply(self, lines: Sequence[str], state: EditState) -> None: ...

    def write(self, changes: Sequence[Change]) -> Iterator[str]: ...


_FORMATS: dict[str, _Format] = {
    "diff": diff,
    "diff-fenced": diff_fenced,
    "udiff": udiff,
    "whole": whole,
    "patch": patch,
}
FORMATS: tuple[str, ...] = tuple(_FORMATS)
"""The built-in text formats."""
_BUILT_IN = (*FORMATS, *TOOL_FORMATS)
ADDED_FORMATS: Mapping[str, EditFormat] = entry_points.Registry(
    lambda: entry_points.load(entry_points.EDIT_FORMATS, EditFormat, _BUILT_IN)
)
_DEFAULT_RULES = EditRules()
_UNCHANGED = "No file was changed. Send all of your edits again."


def apply_reply(
    files: Mapping[str, str], reply: str, format: str, rules: EditRules = _DEFAULT_RULES
) -> EditResult:
    """Applies all of a reply's edits or none, but tool calls one by one. It never raises for a
    bad reply."""
    if format in TOOL_FORMATS:
        return apply_calls(files, read_calls(reply), format, rules)
    chosen = _format(format)
    answer = read_answer(reply)
    state = EditState(files, rules, len(reply))
    if "\r\n" in reply:
        state.repair(Repair.CRLF)
    if answer.had_control_tokens:
        state.repair(Repair.CONTROL_TOKEN)
    with suppress(Abandoned):
        chosen.apply(answer.lines, state)
    if not state.edits:
        why = "never ends its reasoning" if answer.still_reasoning else "holds no edit"
        error = f"The reply {why}. An edit is {chosen.SHAPE}."
        return EditResult(EditStatus.NO_EDIT, dict(files), error=error)
    repairs = tuple(repair.value for repair in state.repairs)
    if state.faults:
        return _malformed(files, state, repairs)
    if rules.strict and repairs:
        error = f"The reply departs from the format ({', '.join(repairs)})."
        error += f" An edit is {chosen.SHAPE}.\n\n{_UNCHANGED}"
        return EditResult(EditStatus.MALFORMED, dict(files), repairs, error, EditFault.NEEDS_REPAIR)
    after = state.files()
    return EditResult(EditStatus.APPLIED, after, repairs, placeholder=has_placeholder(files, after))


def write_change(before: Mapping[str, str], after: Mapping[str, str], format: str) -> str:
    """A reply that turns `before` into `after` and needs no repair.

    A format that can't delete a file empties it, and line ends, a BOM and a missing final newline
    may stay as they were. Raises ValueError if the format can't carry the lines themselves.
    """
    if tools := TOOL_FORMATS.get(format):
        calls = tools.write(before, after)
        return write_calls([ToolCall("", tools.tool.name, json.dumps(each)) for each in calls])
    chosen = _format(format)
    near = []
    for rewrite in (False, True):
        reply = "\n".join(chosen.write(changes(before, after, rewrite=rewrite))).rstrip("\n") + "\n"
        result = apply_reply(before, reply, format, EditRules(strict=True))
        if result.status is EditStatus.MALFORMED:
            continue
        if result.files == after:
            return reply
        if _lines_of(result.files) == _lines_of(after) and result.files.keys() >= after.keys():
            near.append((sum(result.files[path] != after[path] for path in after), rewrite, reply))
    if not near:
        why = (result.error or "a file holds its markers").partition("\n")[0]
        raise ValueError(f"The {format} format can't write this change: {why}")
    return min(near)[-1]


def format_names() -> tuple[str, ...]:
    """With those that other packages add."""
    return (*_BUILT_IN, *ADDED_FORMATS)


def check_format(name: str) -> str:
    """The name, if it is that of an edit format."""
    if name not in _BUILT_IN and name not in ADDED_FORMATS:
        known = ", ".join(format_names())
        raise InputError(f"There is no edit format {name!r}. Use one of: {known}.", "edit_format")
    return name


def _format(name: str) -> _Format:
    if name in _FORMATS:
        return _FORMATS[name]
    if name in ADDED_FORMATS:
        return AddedFormat(name, ADDED_FORMATS[name])
    raise ValueError(f"Unknown edit format {name!r}. The formats are: {', '.join(format_names())}.")


def _malformed(files: Mapping[str, str], state: EditState, repairs: tuple[str, ...]) -> EditResult:
    keeps = state.keeps_edits
    after = state.files() if keeps else dict(files)
    parts = state.errors()
    if more := len(state.faults) - len(parts):
        parts.append(f"{more} more failed.")
    kept = "Your other edits were applied. Send only the failed ones again."
    parts.append(_UNCHANGED if after == files else kept)
    # The error quotes the reply, and must survive being stored and sent as UTF-8.
    error = without_surrogates("\n\n".join(parts)).replace("\0", "\\0")
    named, placeholder = repairs if keeps else (), has_placeholder(files, after)
    return EditResult(EditStatus.MALFORMED, after, named, error, state.faults[0], placeholder)


def _lines_of(files: Mapping[str, str]) -> dict[str, list[str]]:
    lines = {path: split_lines(text.removeprefix(BOM)) for path, text in files.items()}
    return {path: found for path, found in lines.items() if found}
