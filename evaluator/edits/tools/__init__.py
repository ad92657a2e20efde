"""The formats in which a model edits by calling a tool, and is told how each call went."""

from evaluator.edits.tools.applying import TOOL_FORMATS, apply_calls, tool_functions
from evaluator.edits.tools.json_forms import read_calls, write_calls

__all__ = ["TOOL_FORMATS", "apply_calls", "read_calls", "tool_functions", "write_calls"]
