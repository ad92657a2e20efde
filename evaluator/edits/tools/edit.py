"""`edit`: the tools Read, Edit and Write, with the arguments that they have in Claude Code."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState
from evaluator.edits.tools import replacing, view
from evaluator.edits.tools.locations import ROOT, locate, path_to_edit
from evaluator.edits.tools.search import SEARCH
from evaluator.edits.tools.tool import (
    Arguments,
    Files,
    Tool,
    bad_argument,
    parameter,
    require_known,
    text_argument,
    whole_number,
)
from evaluator.edits.tools.tool_format import ToolFormat

_PATH = {"file_path": parameter("string", f"An absolute path. The project's root is {ROOT}.")}
_ALIASES = {"old_str": "old_string", "new_str": "new_string"}
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_LONGEST_COMPARED = 10_000


def _read(arguments: Arguments, state: EditState) -> str:
    first, limit = max(_count(arguments, "offset"), 1), _count(arguments, "limit")
    span = view.Span(first, first + limit - 1 if limit else -1, "`offset` and `limit`")
    return view.show(text_argument(arguments, "file_path"), span, state, root=f"{ROOT}/")


def _count(arguments: Arguments, name: str) -> int:
    if (number := whole_number(arguments.get(name) or 0)) is None or number < 0:
        raise bad_argument(name, "a whole number from 1")
    return number


def _edit(arguments: Arguments, state: EditState) -> str:
    renamed = {_ALIASES.get(name, name): value for name, value in arguments.items()}
    if renamed != arguments and len(renamed) == len(arguments):
        state.repair(Repair.ARGUMENT_NAME)
        arguments = renamed
    require_known(arguments, _EDIT.parameters)
    asked, old, new = (text_argument(arguments, name) for name in _EDIT.required)
    if old == new:
        raise Refusal(EditFault.BAD_ARGUMENTS, "`old_string` and `new_string` are the same.")
    text = state.given.get(locate(asked, state.given).path, "")
    if curly := _with_curly_quotes(old, new, text.replace("\r\n", "\n")):
        state.repair(Repair.LOOSE_MATCH)
        arguments = {**arguments, **curly}
    return f"{ROOT}/{replacing.replace_string(asked, arguments, state, ROOT)} was edited."


def _with_curly_quotes(old: str, new: str, text: str) -> Arguments:
    """Models write a file's typographic quotes as straight ones. Those that stay are kept."""
    if old in text or text.isascii() or len(old + new) > _LONGEST_COMPARED:
        return {}
    plain, wanted = (each.translate(_STRAIGHT_QUOTES) for each in (text, old))
    if plain.count(wanted) != 1:
        return {}
    actual = text[plain.index(wanted) :][: len(old)]
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    parts = (actual[i:j] if tag == "equal" else new[k:m] for tag, i, j, k, m in opcodes)
    return {"old_string": actual, "new_string": "".join(parts)}


def _write_file(arguments: Arguments, state: EditState) -> str:
    if not arguments.get("content"):
        require_known(arguments, _WRITE.parameters)
    path = path_to_edit(text_argument(arguments, "file_path"), state, whole=True, root=ROOT)
    state.write(path, text_argument(arguments, "content"))
    state.edits += 1
    return f"{ROOT}/{path} was written."


def _write(before: Files, after: Files) -> Iterator[tuple[Tool, Arguments]]:
    for path, old, new in replacing.changed_files(before, after):
        named = {"file_path": f"{ROOT}/{path}"}
        for each in (found := replacing.replacements(old, new)):
            yield _EDIT, {**named, "old_string": each.old, "new_string": each.new}
        if not found:
            yield _WRITE, {**named, "content": new}


_READ = Tool(
    "Read",
    "Shows a file with line numbers, or a folder.",
    {
        **_PATH,
        "offset": parameter("integer", "The line to start at, from 1."),
        "limit": parameter("integer", "How many lines to show."),
    },
    ("file_path",),
    _read,
)
_EDIT: Tool = Tool(
    "Edit",
    "Replaces an exact string in a file.",
    {**_PATH, **replacing.PARAMETERS},
    ("file_path", "old_string", "new_string"),
    _edit,
)
_WRITE: Tool = Tool(
    "Write",
    "Creates a file, or replaces all of it.",
    {**_PATH, "content": parameter("string", "The whole file.")},
    ("file_path", "content"),
    _write_file,
)
FORMAT = ToolFormat([_EDIT, _WRITE, _READ], _write, project_tools=[SEARCH])
