"""Edit formats: apply a model's reply to files, or write a change as a reply."""

from evaluator.edits.added_format import EditFormat
from evaluator.edits.formats import FORMATS, apply_reply, check_format, format_names, write_change
from evaluator.edits.result import EditFault, EditResult, EditRules, EditStatus
from evaluator.edits.syntax import Syntax

__all__ = [
    "FORMATS",
    "EditFault",
    "EditFormat",
    "EditResult",
    "EditRules",
    "EditStatus",
    "Syntax",
    "apply_reply",
    "check_format",
    "format_names",
    "write_change",
]
