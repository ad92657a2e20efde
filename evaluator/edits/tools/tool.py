"""What every tool has: a definition for the model, and arguments to check."""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evaluator.edits.document import require_unicode
from evaluator.edits.paths import shown
from evaluator.edits.result import EditFault, Refusal
from evaluator.edits.state import EditState

Arguments = Mapping[str, Any]
Files = Mapping[str, str]
Parameters = Mapping[str, Mapping[str, object]]
"""The JSON Schema of each."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Parameters
    required: tuple[str, ...]
    run: Callable[[Arguments, EditState], str]
    """Gives what to tell the model."""

    @property
    def function(self) -> dict[str, Any]:
        """As OpenAI's function calling defines one."""
        schema = object_of(self.parameters, self.required)
        return {"name": self.name, "description": self.description, "parameters": schema}


def parameter(kind: str, description: str) -> dict[str, object]:
    return {"type": kind, "description": description}


def object_of(parameters: Parameters, required: Collection[str]) -> dict[str, object]:
    return {"type": "object", "properties": parameters, "required": list(required)}


def text_argument(arguments: Arguments, name: str) -> str:
    if not isinstance(value := arguments.get(name), str):
        raise bad_argument(name, "a string")
    require_unicode([value])
    return value


def objects_argument(arguments: Arguments, name: str) -> list[Arguments]:
    value = parsed(arguments.get(name))
    if not (value and isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        raise bad_argument(name, "a list of one or more objects")
    return value


def parsed(value: object) -> object:
    """Parsers of XML-style calls give every value as text."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def whole_number(value: object) -> int | None:
    number = parsed(value)
    if isinstance(number, float) and number.is_integer():  # As Gemini's SDKs give them.
        number = int(number)
    return number if type(number) is int and abs(number) < 10**9 else None


def require_known(arguments: Arguments, known: Collection[str]) -> None:
    """An argument under a wrong name would be ignored, and the edit not be the one meant."""
    for name, value in arguments.items():
        if value and name not in known:
            why = f"there is no argument `{shown(name)}`. Use {', '.join(known)}."
            raise Refusal(EditFault.BAD_ARGUMENTS, why)


def bad_argument(name: str, wanted: str) -> Refusal:
    return Refusal(EditFault.BAD_ARGUMENTS, f"it needs `{name}`, as {wanted}.")
