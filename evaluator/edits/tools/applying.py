"""Carries out tool calls in order, each on the files that the one before left."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evaluator.edits import patch
from evaluator.edits.paths import shown
from evaluator.edits.placeholders import has_placeholder
from evaluator.edits.result import EditFault, EditResult, EditRules, EditStatus, Refusal, ToolCall
from evaluator.edits.state import Abandoned, EditState
from evaluator.edits.tools import apply_patch, str_replace
from evaluator.edits.tools.tool import Arguments, Files, Tool, ToolFormat
from evaluator.text import without_surrogates

TOOL_FORMATS: Mapping[str, ToolFormat] = {
    "str-replace": str_replace.FORMAT,
    "apply-patch": apply_patch.FORMAT,
}
MOST_CALLS = 1000


def tool_functions(format: str, looks_around: bool = False) -> list[dict[str, Any]]:
    """The definitions of the functions to offer a model. A text format has none."""
    if (chosen := TOOL_FORMATS.get(format)) is None:
        return []
    return [
        tool.function for tool in (chosen.tool, chosen.viewer if looks_around else None) if tool
    ]


def apply_calls(
    files: Files,
    calls: Sequence[ToolCall],
    format: str,
    rules: EditRules,
    read_only: Mapping[str, bytes] | None = None,
) -> EditResult:
    """A call that fails changes nothing, and makes the result malformed. The others' edits stay.

    The result has an `error` only if no edit succeeded after the last failure.
    """
    chosen, now = TOOL_FORMATS[format], dict(files)
    repairs: dict[str, None] = {}
    answered: list[ToolCall] = []
    edited, error = False, None
    for number, call in enumerate(calls[: MOST_CALLS + 1], 1):
        state = EditState(now, EditRules(rules.may_write), len(call.arguments))
        told = ""
        with suppress(Abandoned):
            try:
                _require_whole(number, cut_off=rules.truncated and number == len(calls))
                told = _tool(call, chosen).run(_arguments(call), state, read_only or {})
                _require_no_repair(state, rules.strict)
            except Refusal as refusal:
                with state.edit("The call"):
                    raise refusal
        if state.faults:
            told = error = _storable("\n\n".join([*state.errors(), "The call changed no file."]))
        elif state.edits:
            now, edited, error = state.files(), True, None
            repairs |= dict.fromkeys(repair.value for repair in state.repairs)
        answered.append(replace(call, result=told, fault=next(map(str, state.faults), None)))
    fault = next((call.fault for call in answered if call.fault), None)
    status = EditStatus.MALFORMED if fault else EditStatus.APPLIED
    if not (fault or edited):
        status, error = EditStatus.NO_EDIT, f"No file was edited. Call `{chosen.tool.name}`."
    placeholder = has_placeholder(files, now)
    return EditResult(status, now, tuple(repairs), error, fault, placeholder, tuple(answered))


def _require_whole(number: int, cut_off: bool) -> None:
    if number > MOST_CALLS:
        raise Refusal(EditFault.TOO_COMPLEX, f"an attempt may make {MOST_CALLS} calls at most.")
    # Some providers close the JSON of a cut call, which may then look like a deletion.
    if cut_off:
        raise Refusal(EditFault.CUT_OFF, "it was cut off at the token limit. Make smaller edits.")


def _require_no_repair(state: EditState, strict: bool) -> None:
    if strict and state.repairs:
        why = f"it departs from the format ({', '.join(state.repairs)})."
        raise Refusal(EditFault.NEEDS_REPAIR, why)


def _tool(call: ToolCall, chosen: ToolFormat) -> Tool:
    """Bare arguments, and a call that could not be read, have no name."""
    if chosen.viewer and call.name == chosen.viewer.name:
        return chosen.viewer
    if call.name not in (chosen.tool.name, ""):
        why = f"there is no tool `{shown(call.name)}`. Use `{chosen.tool.name}`."
        raise Refusal(EditFault.UNKNOWN_TOOL, why)
    return chosen.tool


def _arguments(call: ToolCall) -> Arguments:
    if call.arguments.lstrip().startswith(patch.BEGIN):  # From a free-form tool.
        return {"input": call.arguments}
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError) as error:
        raise Refusal(EditFault.BAD_JSON, f"it is not valid JSON ({error}).") from None
    if not isinstance(arguments, dict):
        raise Refusal(EditFault.BAD_JSON, "its arguments are not a JSON object.")
    return arguments


def _storable(error: str) -> str:
    return without_surrogates(error).replace("\0", "\\0")
