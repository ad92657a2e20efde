"""`--help` for a command with many options, which it lists under headings."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

from evaluator.spec.options import OPTIONS

_HEADINGS = {
    "selection": "Which exercises",
    "model": "The model",
    "editor": "A second model that makes the edits",
    "agent": "An agent",
    "trial": "The rules of a trial",
    "grading": "The tests",
    "pace": "Speed and cost",
}
_REST = "Other options"


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                option = OPTIONS.get(parameter.name or "")
                heading = _HEADINGS.get(option.path[0], _REST) if option else _REST
                is_argument = parameter.param_type_name == "argument"
                sections["Arguments" if is_argument else heading].append(row)
        for heading in ("Arguments", *_HEADINGS.values(), _REST):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])
