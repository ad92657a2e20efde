"""`apply-patch`: the text of the `patch` format as a tool's input, placed as Codex places it."""

from collections.abc import Iterator, Sequence

from evaluator.edits import patch
from evaluator.edits.document import split_lines
from evaluator.edits.result import EditFault, Refusal
from evaluator.edits.state import EditState
from evaluator.edits.text_format import TextFormat
from evaluator.edits.tools.cursor import Cursor
from evaluator.edits.tools.locations import path_to_edit
from evaluator.edits.tools.search import SEARCH
from evaluator.edits.tools.tool import Arguments, Files, Tool, parameter, text_argument
from evaluator.edits.tools.tool_format import ToolFormat
from evaluator.edits.tools.view import VIEW

_VERBS = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}
_MOST_REMARKS = 10


def _run(arguments: Arguments, state: EditState) -> str:
    remarks: list[str] = []
    _apply(split_lines(_patch(arguments)), state, remarks)
    if not state.edits:
        raise Refusal(EditFault.BAD_SYNTAX, f"it holds no edit. An edit is {patch.SHAPE}.")
    return "\n".join(["The patch was applied.", *remarks[:_MOST_REMARKS]])


def _apply(lines: Sequence[str], state: EditState, remarks: list[str]) -> None:
    def path(name: str, state: EditState, use: patch.Use) -> str:
        return path_to_edit(name.strip(" \t"), state, whole=use is not patch.Use.MATCH)

    patch.apply(lines, state, path, lambda: Cursor(remarks).apply_hunk)


def _patch(arguments: Arguments) -> str:
    """The Responses API's own tool of this name gives one operation on one file."""
    if "input" in arguments or not (verb := _VERBS.get(str(arguments.get("type")))):
        return text_argument(arguments, "input")
    body = split_lines(text_argument(arguments, "diff")) if verb != "Delete" else []
    header = f"*** {verb} File: {text_argument(arguments, 'path')}"
    return "\n".join([patch.BEGIN, header, *body, patch.END])


def _write(before: Files, after: Files) -> Iterator[tuple[Tool, Arguments]]:
    as_text = TextFormat("apply-patch", patch.SHAPE, lambda a, b: _apply(a, b, []), patch.write)
    yield _TOOL, {"input": as_text.write_change(before, after)}


_TOOL = Tool(
    "apply_patch",
    f"Edits the project's files with a patch, from `{patch.BEGIN}` to `{patch.END}`.",
    {"input": parameter("string", "The whole patch.")},
    ("input",),
    _run,
)
FORMAT = ToolFormat([_TOOL], _write, project_tools=[VIEW, SEARCH])
