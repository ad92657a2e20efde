"""`multi-edit`: one call replaces strings in any number of files. All of them apply, or none."""

from collections.abc import Iterator

from evaluator.edits.state import EditState
from evaluator.edits.tools import replacing
from evaluator.edits.tools.replacing import Replacement
from evaluator.edits.tools.search import SEARCH
from evaluator.edits.tools.tool import (
    Arguments,
    Files,
    Tool,
    object_of,
    objects_argument,
    require_known,
    text_argument,
)
from evaluator.edits.tools.tool_format import ToolFormat
from evaluator.edits.tools.view import PATH, VIEW

_OF_AN_EDIT = {**PATH, **replacing.PARAMETERS}


def _run(arguments: Arguments, state: EditState) -> str:
    require_known(arguments, _TOOL.parameters)
    paths: dict[str, None] = {}
    for number, edit in enumerate(objects_argument(arguments, "edits"), 1):
        with state.edit(f"Edit {number}"):
            require_known(edit, _OF_AN_EDIT)
            paths[replacing.replace_string(text_argument(edit, "path"), edit, state)] = None
    return f"Every edit was applied, in {', '.join(paths)}."


def _write(before: Files, after: Files) -> Iterator[tuple[Tool, Arguments]]:
    edits = []
    for path, old, new in replacing.changed_files(before, after):
        emptied_and_filled = [Replacement(old, "")] * bool(old) + [Replacement("", new)]
        for each in replacing.replacements(old, new) or emptied_and_filled:
            edits.append({"path": path, "old_string": each.old, "new_string": each.new})
    yield _TOOL, {"edits": edits}


_TOOL: Tool = Tool(
    "multi_edit",
    "Replaces exact strings in one or more files, in order. If one edit fails, none is applied.",
    {
        "edits": {
            "type": "array",
            "items": object_of(_OF_AN_EDIT, ("path", "old_string", "new_string")),
        }
    },
    ("edits",),
    _run,
)
FORMAT = ToolFormat([_TOOL], _write, project_tools=[VIEW, SEARCH])
