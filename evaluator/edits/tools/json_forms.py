"""Tool calls as a reply's text, in the JSON forms that providers and chat templates give them."""

import json
import re
from collections.abc import Iterator, Sequence

from evaluator.edits import patch
from evaluator.edits.document import BOM
from evaluator.edits.reasoning import read_answer
from evaluator.edits.result import ToolCall

_JSON = r'\{\s*"|\[\s*\{'
_START = re.compile(
    rf"(?:^|<tool_call>|\[TOOL_CALLS\])[ \t]*({_JSON}|{re.escape(patch.BEGIN)})", re.MULTILINE
)
_HOLDERS = (
    *("tool_calls", "function", "custom", "function_call", "functionCall"),
    *("choices", "candidates", "output", "messages", "message", "content", "parts"),
)
_ARGUMENTS = ("arguments", "input", "args", "parameters")
_KEYS_OF_A_CALL = re.compile(r'"(name|command|input|file_path|edits|tool_calls)"')


def read_calls(reply: str) -> list[ToolCall]:
    """JSON that breaks off is the last call, with all the rest as its arguments."""
    text = reply.removeprefix(BOM).strip()
    # Within JSON, a tag such as </think> is part of a file.
    if not re.match(_JSON, text):
        text = "\n".join(read_answer(text).lines)
    calls: list[ToolCall] = []
    at = 0
    while found := _START.search(text, at):
        start = found.start(1)
        if found[1] == patch.BEGIN:
            return [*calls, ToolCall("", "", text[start:])]
        try:
            value, at = json.JSONDecoder().raw_decode(text, start)
            calls += _calls_in(value, "")
        except (ValueError, RecursionError):
            rest = text[start:]
            return [*calls, ToolCall("", "", rest)] if _KEYS_OF_A_CALL.search(rest) else calls
    return calls


def write_calls(calls: Sequence[ToolCall]) -> str:
    """A JSON list with a call on each line."""
    rows = ({"name": call.name, "arguments": _as_written(call.arguments)} for call in calls)
    return "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n"


def _as_written(arguments: str) -> object:
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
    return value if isinstance(value, dict) else arguments


def _calls_in(value: object, call_id: str) -> Iterator[ToolCall]:
    if isinstance(value, list):
        for each in value:
            yield from _calls_in(each, "")
    if not isinstance(value, dict) or value.get("role", "model") not in ("assistant", "model"):
        return
    call_id, name = str(value.get("call_id") or value.get("id") or call_id), value.get("name")
    given = next((value[key] for key in _ARGUMENTS if key in value), None)
    if value.get("type") == "apply_patch_call":
        name, given = "apply_patch", value.get("operation")
    if isinstance(name, str) and given is not None:
        yield ToolCall(call_id, name, given if isinstance(given, str) else json.dumps(given))
    elif holders := [key for key in _HOLDERS if isinstance(value.get(key), list | dict)]:
        for key in holders:
            yield from _calls_in(value[key], call_id)
    elif value.keys() & {"command", "input", "file_path", "edits"}:
        yield ToolCall(call_id, "", json.dumps(value))
