"""A format of tools. Its calls are carried out in order, each on the files that the last left."""

import json
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from evaluator.edits import patch
from evaluator.edits.dialects import CONTROL_TOKEN
from evaluator.edits.file_tree import FileTree
from evaluator.edits.paths import shown, storable
from evaluator.edits.placeholders import has_placeholder
from evaluator.edits.result import (
    EditFault,
    EditResult,
    EditRules,
    EditStatus,
    Refusal,
    Repair,
    ToolCall,
)
from evaluator.edits.state import Abandoned, EditState
from evaluator.edits.tools.json_forms import read_calls, write_calls
from evaluator.edits.tools.tool import Arguments, Files, Tool

MOST_CALLS = 1000
_MOST_GROWTH = 16 << 20
_SECONDS_A_CALL, _SECONDS_AN_ATTEMPT = 5, 60
"""Of CPU time, after which a search stops short. No call fails for its time."""


@dataclass(frozen=True)
class ToolFormat:
    tools: Sequence[Tool]
    """The first is the one to edit with."""
    write: Callable[[Files, Files], Iterable[tuple[Tool, Arguments]]]
    """The calls that turn one set of files into another."""
    project_tools: Sequence[Tool] = ()
    """Offered as well where the model must find the place itself."""
    listed: Callable[[str, str], tuple[str, str]] | None = None
    """A file's path and text as a prompt must give them, if not as they are."""

    def functions(self, looks_around: bool) -> list[dict[str, Any]]:
        """The definitions to offer a model."""
        return [t.function for t in (*self.tools, *(self.project_tools if looks_around else ()))]

    def apply_reply(self, files: Files, reply: str, rules: EditRules) -> EditResult:
        session = ToolSession(self, FileTree(files), rules)
        session.carry_out(read_calls(reply), cut_off=rules.truncated)
        return session.result()

    def write_change(self, before: Files, after: Files) -> str:
        calls = self.write(before, after)
        return write_calls([ToolCall("", tool.name, json.dumps(each)) for tool, each in calls])


class ToolSession:
    """An attempt's calls so far. One that fails changes nothing, and the others' edits stay."""

    def __init__(
        self,
        format: ToolFormat,
        files: FileTree,
        rules: EditRules,
        mask: Callable[[str], str] = str,
    ) -> None:
        """`mask` does to the text in a call's arguments what was done to secrets in the files."""
        self.files = files
        self.calls: list[ToolCall] = []
        """With their results."""
        self._format, self._rules, self._mask = format, rules, mask
        self._repairs: dict[str, None] = {}
        self._seconds_left: float = _SECONDS_AN_ATTEMPT
        self._room = _MOST_GROWTH
        self._edited = False
        self._error: str | None = None

    def carry_out(self, calls: Sequence[ToolCall], cut_off: bool = False) -> None:
        """`cut_off` says that the reply ran out of tokens in the last of them."""
        for number, call in enumerate(calls, 1):
            if len(self.calls) > MOST_CALLS:
                self.calls.append(replace(call, result=self.calls[-1].result, fault=None))
            else:
                self.calls.append(self._answer(call, cut_off and number == len(calls)))

    def result(self) -> EditResult:
        """Malformed if a call failed, with an `error` unless an edit succeeded after that."""
        fault = next((call.fault for call in self.calls if call.fault), None)
        status, error = EditStatus.MALFORMED if fault else EditStatus.APPLIED, self._error
        if not (fault or self._edited):
            status = EditStatus.NO_EDIT
            error = f"No file was edited. Call `{self._format.tools[0].name}`."
        after = self.files.edited()
        before = {path: self.files.original(path) or "" for path in after}
        repairs, placeholder = tuple(self._repairs), has_placeholder(before, after)
        return EditResult(status, after, repairs, error, fault, placeholder, tuple(self.calls))

    def _answer(self, call: ToolCall, cut_off: bool) -> ToolCall:
        state = EditState(self.files, EditRules(self._rules.may_write), len(call.arguments))
        told, started = "", time.thread_time()
        state.deadline = started + min(_SECONDS_A_CALL, self._seconds_left)
        with suppress(Abandoned):
            try:
                _require_whole(len(self.calls) + 1, cut_off)
                tool, arguments = self._read(call, state)
                told = tool.run(arguments, state)
                _require_no_repair(state, self._rules.strict)
                self._take_room(state.changes())
            except Refusal as refusal:
                with state.edit("The call"):
                    raise refusal
        self._seconds_left -= time.thread_time() - started
        if state.faults:
            self._error = storable("\n\n".join([*state.errors(), "The call changed no file."]))
            return replace(call, result=self._error, fault=str(state.faults[0]))
        self._repairs |= dict.fromkeys(repair.value for repair in state.repairs)
        if state.edits:
            self.files.update(state.changes())
            self._edited, self._error = True, None
        return replace(call, result=told, fault=None)

    def _take_room(self, changes: Mapping[str, str | None]) -> None:
        growth = sum(len(text or "") - len(self.files.get(p, "")) for p, text in changes.items())
        if growth > self._room:
            why = f"an attempt may add {_MOST_GROWTH >> 20} MB of text at most."
            raise Refusal(EditFault.TOO_COMPLEX, why)
        self._room -= growth

    def _read(self, call: ToolCall, state: EditState) -> tuple[Tool, Arguments]:
        tools = (*self._format.tools, *self._format.project_tools)
        if not call.name:  # Bare arguments, or a call that could not be read.
            arguments = _arguments(call, self._mask)
            fitting = (t for t in tools if {*t.required} <= arguments.keys() <= t.parameters.keys())
            return next(fitting, tools[0]), arguments
        names = [call.name]
        if CONTROL_TOKEN.search(call.name):
            state.repair(Repair.CONTROL_TOKEN)
            names = re.findall(r"\w+", CONTROL_TOKEN.sub(" ", call.name))
        if len(named := [tool for tool in tools if tool.name in names]) != 1:
            offered = " or ".join(f"`{tool.name}`" for tool in self._format.tools)
            why = f"there is no tool `{shown(call.name)}`. Use {offered}."
            raise Refusal(EditFault.UNKNOWN_TOOL, why)
        return named[0], _arguments(call, self._mask)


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


def _arguments(call: ToolCall, mask: Callable[[str], str]) -> Arguments:
    def masked(named: Arguments) -> Arguments:
        return {name: mask(v) if isinstance(v, str) else v for name, v in named.items()}

    if call.arguments.lstrip().startswith(patch.BEGIN):  # From a free-form tool.
        return masked({"input": call.arguments})
    try:
        arguments = json.loads(call.arguments, object_hook=masked)
    except (ValueError, RecursionError) as error:
        raise Refusal(EditFault.BAD_JSON, f"it is not valid JSON ({error}).") from None
    if not isinstance(arguments, dict):
        raise Refusal(EditFault.BAD_JSON, "its arguments are not a JSON object.")
    return arguments
