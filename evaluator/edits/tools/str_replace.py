"""`str-replace`: one tool that views, creates, inserts, and replaces a string that occurs once."""

import re
from collections.abc import Callable, Iterator, Mapping

from evaluator.edits.document import BOM
from evaluator.edits.paths import shown
from evaluator.edits.state import EditState
from evaluator.edits.tools import view
from evaluator.edits.tools.locations import existing_text, path_to_edit
from evaluator.edits.tools.replacing import (
    Replacement,
    changed_files,
    lines_with_ends,
    replacements,
    with_ends_of,
)
from evaluator.edits.tools.search import SEARCH
from evaluator.edits.tools.tool import (
    Arguments,
    Files,
    Tool,
    bad_argument,
    parameter,
    text_argument,
    whole_number,
)
from evaluator.edits.tools.tool_format import ToolFormat

_NAMES_NEW_TEXT = re.compile("^new|^replace(ment|.?with)?$|text$|content|code", re.IGNORECASE)


def _run(arguments: Arguments, state: EditState) -> str:
    command = arguments.get("command")
    if command == "view":
        return view.VIEW.run(arguments, state)
    if not isinstance(command, str) or command not in _EDITS:
        raise bad_argument("command", f"one of view, {', '.join(_EDITS)}")
    creates = command == "create"
    path = path_to_edit(text_argument(arguments, "path"), state, whole=creates)
    state.write(path, _EDITS[command](arguments, "" if creates else existing_text(path, state)))
    state.edits += 1
    return f"{path} was {'written' if creates else 'edited'}."


def _new_text(arguments: Arguments, name: str) -> str:
    """Models fill unused arguments with "", so an empty one is meant only if no other has text."""
    others = (key for key, value in arguments.items() if value and isinstance(value, str))
    if not arguments.get(name) and (other := next(filter(_NAMES_NEW_TEXT.search, others), None)):
        raise bad_argument(name, f"the name for the text that it has in `{shown(other)}`")
    return text_argument(arguments, name)


def _create(arguments: Arguments, _: str) -> str:
    return _new_text(arguments, "file_text")


def _replace(arguments: Arguments, text: str) -> str:
    old = text_argument(arguments, "old_str")
    if arguments.get("new_str") is None and arguments.keys() <= _TOOL.parameters.keys():
        arguments = {**arguments, "new_str": ""}
    return Replacement(old, _new_text(arguments, "new_str")).apply(text, "old_str")


def _insert(arguments: Arguments, text: str) -> str:
    # Earlier versions of Anthropic's tool, which models still write, call it `new_str`.
    is_older = not arguments.get("insert_text") and arguments.get("new_str") is not None
    new = _new_text(arguments, "new_str" if is_older else "insert_text")
    bom = BOM if text.startswith(BOM) else ""
    lines = lines_with_ends(text.removeprefix(BOM))
    after = whole_number(arguments.get("insert_line"))
    if after is None or not 0 <= after <= len(lines):
        raise bad_argument("insert_line", f"a number from 0 to {len(lines)}")
    above, below = "".join(lines[:after]), "".join(lines[after:])
    new = "\n" * (above[-1:] not in "\n") + new + "\n" * (not new.endswith("\n"))
    return bom + above + with_ends_of(text, new) + below


def _write(before: Files, after: Files) -> Iterator[tuple[Tool, Arguments]]:
    for path, old, new in changed_files(before, after):
        for each in (found := replacements(old, new)):
            change = {"old_str": each.old, "new_str": each.new}
            yield _TOOL, {"command": "str_replace", "path": path, **change}
        if not found:
            yield _TOOL, {"command": "create", "path": path, "file_text": new}


_EDITS: Mapping[str, Callable[[Arguments, str], str]] = {
    "create": _create,
    "str_replace": _replace,
    "insert": _insert,
}
_TOOL: Tool = Tool(
    "str_replace_based_edit_tool",
    "Views, creates and edits the project's files.",
    {
        "command": {"type": "string", "enum": ["view", *_EDITS]},
        **view.VIEW.parameters,
        "file_text": parameter("string", "For create: the whole file."),
        "old_str": parameter("string", "For str_replace: text that the file holds exactly once."),
        "new_str": parameter("string", "For str_replace: what takes its place."),
        "insert_line": parameter("integer", "For insert: the line to insert after. 0 is the top."),
        "insert_text": parameter("string", "For insert: the new lines."),
    },
    ("command", "path"),
    _run,
)
FORMAT = ToolFormat([_TOOL], _write, project_tools=[SEARCH])
