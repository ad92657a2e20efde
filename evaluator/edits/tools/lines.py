"""`lines`: ranges of numbered lines get new text. A call names the version that it counted in."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from evaluator.edits.document import BOM, split_lines, usual_newline
from evaluator.edits.result import EditFault, Refusal
from evaluator.edits.state import EditState
from evaluator.edits.tools import view
from evaluator.edits.tools.locations import existing_text, locate, path_to_edit
from evaluator.edits.tools.replacing import changed_files, lines_with_ends, with_ends_of
from evaluator.edits.tools.search import SEARCH
from evaluator.edits.tools.tool import (
    Arguments,
    Files,
    Tool,
    bad_argument,
    object_of,
    objects_argument,
    parameter,
    require_known,
    text_argument,
    whole_number,
)
from evaluator.edits.tools.tool_format import ToolFormat

_NEW = "new"
_OF_AN_EDIT = {
    "start_line": parameter("integer", "The first line to replace, from 1."),
    "end_line": parameter("integer", "The last one. To insert above start_line: start_line - 1."),
    "new_text": parameter("string", "The new lines, without numbers. Empty to delete."),
}


class _Range(NamedTuple):
    start: int
    stop: int
    """With `start`, a slice of the lines."""
    text: str


def _version(text: str) -> str:
    """It starts with a letter, so that no parser takes it for a number."""
    return "v" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def _listed(path: str, text: str) -> tuple[str, str]:
    rows = view.numbered(split_lines(text.removeprefix(BOM)))
    return f"{path}, version {_version(text)}", "\n".join(rows)


def _view(arguments: Arguments, state: EditState) -> str:
    shown = view.VIEW.run(arguments, state)
    path = locate(arguments["path"], state.given).path
    return f"{path}, version {_version(state.text(path))}\n{shown}" if path in state else shown


def _run(arguments: Arguments, state: EditState) -> str:
    require_known(arguments, _TOOL.parameters)
    version = text_argument(arguments, "version").strip()
    path = path_to_edit(text_argument(arguments, "path"), state, whole=version == _NEW)
    text = "" if version == _NEW and path not in state else existing_text(path, state)
    if version != _version(text) and (text or version != _NEW):
        why = f"`version` is not that of {path} as it now is. View the file, and count anew."
        raise Refusal(EditFault.WRONG_VERSION, why)
    bom = BOM if text.startswith(BOM) else ""
    lines = lines_with_ends(text.removeprefix(BOM))
    ranges = [_range(each, len(lines)) for each in objects_argument(arguments, "edits")]
    edited, spans = _edited(lines, sorted(ranges, key=lambda each: each[:2]))
    state.write(path, bom + edited)
    state.edits += 1
    rows = list(view.numbered(split_lines(edited)))
    near = sorted({n for start, stop in spans for n in range(max(start - 2, 0), stop + 2)})
    shown = view.within_limit(rows[n] for n in near if n < len(rows))
    return "\n".join([f"{path} is now version {_version(bom + edited)}. Near the edits:", *shown])


def _range(edit: Arguments, count: int) -> _Range:
    require_known(edit, _OF_AN_EDIT)
    first, last = whole_number(edit.get("start_line")), whole_number(edit.get("end_line"))
    if first is None or not 1 <= first <= count + 1:
        raise bad_argument("start_line", f"a number from 1 to {count + 1}")
    if last is None or not first - 1 <= last <= count:
        raise bad_argument("end_line", f"a number from {first - 1} to {count}")
    text = text_argument(edit, "new_text")
    if text.startswith(next(view.numbered([""], first))):
        raise bad_argument("new_text", "the lines without their numbers")
    return _Range(first - 1, last, text)


def _edited(lines: list[str], ranges: list[_Range]) -> tuple[str, list[tuple[int, int]]]:
    """The new text, and where each range's lines stand in it."""
    old, spans, at = "".join(lines), [], 0
    newline = usual_newline(old)
    kept: list[str] = []
    for start, stop, text in ranges:
        if start < at:
            raise bad_argument("edits", "ranges that don't overlap")
        new = lines_with_ends(with_ends_of(newline, text))
        kept += lines[at:start]
        spans.append((len(kept), len(kept) + len(new)))
        kept += new
        at = stop
    kept += lines[at:]
    # Only the last line may lack its end, and only if the file's did.
    ended = len(kept) if old.endswith("\n") else len(kept) - 1
    whole = (line + newline * (n < ended and line[-1] != "\n") for n, line in enumerate(kept))
    return "".join(whole), spans


def _write(before: Files, after: Files) -> Iterator[tuple[Tool, Arguments]]:
    def call(path: str, old: str, ranges: list[_Range]) -> tuple[Tool, Arguments]:
        edits = [{"start_line": i + 1, "end_line": j, "new_text": text} for i, j, text in ranges]
        return _TOOL, {"path": path, "version": _version(old) if old else _NEW, "edits": edits}

    for path, text, wanted in changed_files(before, after):
        bom = BOM if text.startswith(BOM) else ""
        old, new = (lines_with_ends(each.removeprefix(bom)) for each in (text, wanted))
        opcodes = SequenceMatcher(None, old, new).get_opcodes()
        ranges = [_Range(i, j, "".join(new[k:m])) for tag, i, j, k, m in opcodes if tag != "equal"]
        if _edited(old, ranges)[0] != "".join(new):
            # An empty file takes new text as it is, with any line ends.
            yield call(path, text, [_Range(0, len(old), "")])
            text, ranges = bom, [_Range(0, 0, "".join(new))]
        yield call(path, text, ranges or [_Range(0, 0, "")])


_TOOL: Tool = Tool(
    "replace_lines",
    "Replaces ranges of lines in a file. All count the lines as they are before the call.",
    {
        **view.PATH,
        "version": parameter("string", f"As it was last shown, or `{_NEW}` to create the file."),
        "edits": {"type": "array", "items": object_of(_OF_AN_EDIT, _OF_AN_EDIT)},
    },
    ("path", "version", "edits"),
    _run,
)
FORMAT = ToolFormat([_TOOL, replace(view.VIEW, run=_view)], _write, [SEARCH], listed=_listed)
