"""What every tool has: a definition for the model, and arguments to check."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from evaluator.edits.document import require_unicode
from evaluator.edits.result import EditFault, Refusal
from evaluator.edits.state import EditState

Arguments = Mapping[str, Any]
Files = Mapping[str, str]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Mapping[str, object]]
    """The JSON Schema of each."""
    required: tuple[str, ...]
    run: Callable[[Arguments, EditState], str]
    """Gives what to tell the model."""

    @property
    def function(self) -> dict[str, Any]:
        """As OpenAI's function calling defines one."""
        schema = {"type": "object", "properties": self.parameters, "required": list(self.required)}
        return {"name": self.name, "description": self.description, "parameters": schema}


def text_argument(arguments: Arguments, name: str) -> str:
    if not isinstance(value := arguments.get(name), str):
        raise bad_argument(name, "a string")
    require_unicode([value])
    return value


def whole_number(value: object) -> int | None:
    """Parsers of XML-style calls give every value as text."""
    if isinstance(value, str) and value.removeprefix("-").isdecimal() and len(value) < 10:
        return int(value)
    return value if type(value) is int else None


def bad_argument(name: str, wanted: str) -> Refusal:
    return Refusal(EditFault.BAD_ARGUMENTS, f"it needs `{name}`, as {wanted}.")
