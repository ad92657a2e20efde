"""Edit formats: apply a model's reply to files, or write a change as a reply."""

from evaluator.edits.added_format import EditFormat
from evaluator.edits.formats import (
    apply_reply,
    check_format,
    find_format,
    format_names,
    write_change,
)
from evaluator.edits.result import EditFault, EditResult, EditRules, EditStatus, ToolCall
from evaluator.edits.syntax import Syntax
from evaluator.edits.tools.tool_format import ToolFormat

__all__ = [
    "EditFault",
    "EditFormat",
    "EditResult",
    "EditRules",
    "EditStatus",
    "Syntax",
    "ToolCall",
    "ToolFormat",
    "apply_reply",
    "check_format",
    "find_format",
    "format_names",
    "write_change",
]
