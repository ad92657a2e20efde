"""`apply-patch`: the `patch` format as a tool's input."""

from collections.abc import Iterator

from evaluator.edits import patch
from evaluator.edits.document import split_lines
from evaluator.edits.result import EditFault, Refusal
from evaluator.edits.state import EditState
from evaluator.edits.text_format import TextFormat
from evaluator.edits.tools.tool import Arguments, Files, Tool, text_argument
from evaluator.edits.tools.tool_format import ToolFormat
from evaluator.edits.tools.view import VIEW

_VERBS = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}


def _run(arguments: Arguments, state: EditState) -> str:
    patch.apply(split_lines(_patch(arguments)), state)
    if not state.edits:
        raise Refusal(EditFault.BAD_SYNTAX, f"it holds no edit. An edit is {patch.SHAPE}.")
    return "The patch was applied."


def _patch(arguments: Arguments) -> str:
    """The Responses API's own tool of this name gives one operation on one file."""
    if "input" in arguments or not (verb := _VERBS.get(str(arguments.get("type")))):
        return text_argument(arguments, "input")
    body = split_lines(text_argument(arguments, "diff")) if verb != "Delete" else []
    header = f"*** {verb} File: {text_argument(arguments, 'path')}"
    return "\n".join([patch.BEGIN, header, *body, patch.END])


def _write(before: Files, after: Files) -> Iterator[tuple[Tool, Arguments]]:
    as_text = TextFormat("apply-patch", patch.SHAPE, patch.apply, patch.write)
    yield _TOOL, {"input": as_text.write_change(before, after)}


_TOOL = Tool(
    "apply_patch",
    f"Edits the project's files with a patch, from `{patch.BEGIN}` to `{patch.END}`.",
    {"input": {"type": "string", "description": "The whole patch."}},
    ("input",),
    _run,
)
FORMAT = ToolFormat([_TOOL], _write, project_tools=[VIEW])
