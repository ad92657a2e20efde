"""`str-replace`: one tool that views, creates, inserts, and replaces a string that occurs once."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher

from evaluator.edits.document import BOM, split_lines
from evaluator.edits.excerpts import nearest, places
from evaluator.edits.paths import require_safe, shown
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState
from evaluator.edits.tools import view
from evaluator.edits.tools.tool import (
    Arguments,
    Files,
    Tool,
    bad_argument,
    text_argument,
    whole_number,
)
from evaluator.edits.tools.tool_format import ToolFormat

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def _run(arguments: Arguments, state: EditState) -> str:
    command = arguments.get("command")
    if command == "view":
        return view.view(arguments, state)
    if not isinstance(command, str) or command not in _EDITS:
        raise bad_argument("command", f"one of view, {', '.join(_EDITS)}")
    asked = text_argument(arguments, "path")
    # A scratch file such as /tmp/main.py must not replace the project's.
    known = state.given.is_file
    path = view.relative(asked) if command == "create" else view.locate(asked, known)
    if asked.startswith("/"):
        if command == "create" and "/" in path and path not in state:
            require_safe(asked)
        state.repair(Repair.PATH_PREFIX)
    state.require_writable(path)
    if command != "create" and path not in state:
        raise Refusal(EditFault.NO_SUCH_FILE, f"there is no file `{shown(path)}`.")
    state.write(path, _EDITS[command](arguments, state.given.get(path, "")))
    state.edits += 1
    return f"{path} was {'written' if command == 'create' else 'edited'}."


def _create(arguments: Arguments, _: str) -> str:
    return text_argument(arguments, "file_text")


def _replace(arguments: Arguments, text: str) -> str:
    """`view` hides line ends, so LF and CRLF match each other, and the file keeps its own."""
    old = _with_lf(text_argument(arguments, "old_str"))
    new = "" if arguments.get("new_str") is None else text_argument(arguments, "new_str")
    if text and not old:
        raise bad_argument("old_str", "text that is in the file")
    plain = _with_lf(text)
    if (start := plain.find(old)) < 0:
        why = "`old_str` is not in the file. Copy it exactly, without line numbers."
        raise Refusal(EditFault.NO_MATCH, why, lambda: nearest(split_lines(text), split_lines(old)))
    if (second := plain.find(old, start + 1)) >= 0:
        why = "`old_str` is in the file more than once. Add text around it to single one out."
        lines = [plain.count("\n", 0, at) for at in (start, second)]
        length = len(split_lines(old))
        raise Refusal(
            EditFault.SEVERAL_MATCHES, why, lambda: places(split_lines(text), lines, length)
        )
    shortened = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]
    start, stop = (at + bisect_left(shortened, at) for at in (start, start + len(old)))
    return text[:start] + _with_ends_of(text, new) + text[stop:]


def _insert(arguments: Arguments, text: str) -> str:
    # Earlier versions of Anthropic's tool, which models still write, call it `new_str`.
    is_older = arguments.get("insert_text") is None and arguments.get("new_str") is not None
    new = text_argument(arguments, "new_str" if is_older else "insert_text")
    bom = BOM if text.startswith(BOM) else ""
    lines, after = _LINE.findall(text.removeprefix(BOM)), whole_number(arguments.get("insert_line"))
    if after is None or not 0 <= after <= len(lines):
        raise bad_argument("insert_line", f"a number from 0 to {len(lines)}")
    above, below = "".join(lines[:after]), "".join(lines[after:])
    new = "\n" * (above[-1:] not in "\n") + new + "\n" * (not new.endswith("\n"))
    return bom + above + _with_ends_of(text, new) + below


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _with_ends_of(file: str, text: str) -> str:
    is_crlf = 2 * file.count("\r\n") > file.count("\n")
    return _with_lf(text).replace("\n", "\r\n") if is_crlf else text


def _write(before: Files, after: Files) -> Iterator[tuple[Tool, Arguments]]:
    wanted = dict.fromkeys(before, "") | dict(after)  # No command deletes a file.
    changed = [path for path, text in wanted.items() if text != before.get(path)]
    # A reply without an edit is not well-formed, so one file is written as it is.
    for path in changed or list(wanted)[:1]:
        whole = {"command": "create", "path": path, "file_text": wanted[path]}
        for call in _replacements(path, before.get(path, ""), wanted[path]) or [whole]:
            yield _TOOL, call


def _replacements(path: str, text: str, wanted: str) -> list[Arguments]:
    """Empty if they would not give exactly the wanted text."""
    old, new = _LINE.findall(text), _LINE.findall(wanted)
    calls: list[Arguments] = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes() if text else ():
        (_, i, _, k, _), (_, _, j, _, m) = group[0], group[-1]
        change = {"old_str": "".join(old[i:j]), "new_str": "".join(new[k:m])}
        calls.append({"command": "str_replace", "path": path, **change})
        try:
            text = _replace(change, text)
        except Refusal:
            return []
    return calls if text == wanted else []


def _string(description: str) -> dict[str, object]:
    return {"type": "string", "description": description}


_EDITS: Mapping[str, Callable[[Arguments, str], str]] = {
    "create": _create,
    "str_replace": _replace,
    "insert": _insert,
}
_TOOL = Tool(
    "str_replace_based_edit_tool",
    "Views, creates and edits the project's files.",
    {
        "command": {"type": "string", "enum": ["view", *_EDITS]},
        **view.PARAMETERS,
        "file_text": _string("For create: the whole file."),
        "old_str": _string("For str_replace: text that the file holds exactly once."),
        "new_str": _string("For str_replace: what takes its place."),
        "insert_line": {
            "type": "integer",
            "description": "For insert: the line to insert after. 0 is the top.",
        },
        "insert_text": _string("For insert: the new lines."),
    },
    ("command", "path"),
    _run,
)
FORMAT = ToolFormat([_TOOL], _write)
