"""Every edit format by its name, and the two things that each does: apply a reply, write one."""

from collections.abc import Mapping

from evaluator import entry_points
from evaluator.edits import diff, diff_fenced, patch, udiff, whole
from evaluator.edits.added_format import AddedFormat, EditFormat
from evaluator.edits.result import EditResult, EditRules
from evaluator.edits.text_format import TextFormat
from evaluator.edits.tools import apply_patch, edit, lines, multi_edit, str_replace
from evaluator.edits.tools.tool_format import ToolFormat
from evaluator.errors import InputError

Format = TextFormat | ToolFormat

_BUILT_IN: Mapping[str, Format] = {
    "diff": TextFormat("diff", diff.SHAPE, diff.apply, diff.write),
    "diff-fenced": TextFormat(
        "diff-fenced", diff_fenced.SHAPE, diff_fenced.apply, diff_fenced.write
    ),
    "udiff": TextFormat("udiff", udiff.SHAPE, udiff.apply, udiff.write),
    "whole": TextFormat("whole", whole.SHAPE, whole.apply, whole.write),
    "patch": TextFormat("patch", patch.SHAPE, patch.apply, patch.write),
    "str-replace": str_replace.FORMAT,
    "apply-patch": apply_patch.FORMAT,
    "edit": edit.FORMAT,
    "multi-edit": multi_edit.FORMAT,
    "lines": lines.FORMAT,
}
PLUGINS: Mapping[str, EditFormat] = entry_points.Registry(
    lambda: entry_points.load(entry_points.EDIT_FORMATS, EditFormat, _BUILT_IN)
)
_DEFAULT_RULES = EditRules()


def format_names() -> tuple[str, ...]:
    """With those that other packages add."""
    return (*_BUILT_IN, *PLUGINS)


def find_format(name: str) -> Format:
    """Plugins are loaded only for a name that is not built in."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if name in PLUGINS:
        added = AddedFormat(name, PLUGINS[name])
        return TextFormat(name, PLUGINS[name].shape, added.apply, added.write)
    raise ValueError(f"There is no edit format {name!r}. Use one of: {', '.join(format_names())}.")


def check_format(name: str) -> str:
    """The name that a user gave, if it is that of an edit format."""
    try:
        find_format(name)
    except ValueError as error:
        raise InputError(str(error), "edit_format") from None
    return name


def apply_reply(
    files: Mapping[str, str], reply: str, format: str, rules: EditRules = _DEFAULT_RULES
) -> EditResult:
    """Applies all of a reply's edits or none, but tool calls one by one. It never raises for a
    bad reply."""
    return find_format(format).apply_reply(files, reply, rules)


def write_change(before: Mapping[str, str], after: Mapping[str, str], format: str) -> str:
    """A reply that turns `before` into `after` and needs no repair.

    A format that can't delete a file empties it, and line ends, a BOM and a missing final newline
    may stay as they were. Raises ValueError if the format can't carry the lines themselves.
    """
    return find_format(format).write_change(before, after)
