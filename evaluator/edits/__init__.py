"""Edit formats: apply a model's reply to files, or write a change as a reply."""

from evaluator.edits.added_format import EditFormat
from evaluator.edits.formats import FORMATS, apply_reply, check_format, format_names, write_change
from evaluator.edits.result import EditFault, EditResult, EditRules, EditStatus, ToolCall
from evaluator.edits.syntax import Syntax
from evaluator.edits.tools import TOOL_FORMATS, tool_functions

__all__ = [
    "FORMATS",
    "TOOL_FORMATS",
    "EditFault",
    "EditFormat",
    "EditResult",
    "EditRules",
    "EditStatus",
    "Syntax",
    "ToolCall",
    "apply_reply",
    "check_format",
    "format_names",
    "tool_functions",
    "write_change",
]
