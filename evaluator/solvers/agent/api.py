"""What the metering endpoint needs of each API that it serves."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from evaluator.solvers.agent.metering import Model


class BadRequestError(Exception):
    """We cannot serve the request. The argument says why."""


class ApiCall(ABC):
    """One request, turned into a chat completion and back."""

    def __init__(self, body: dict[str, Any], model: Model) -> None:
        self.body, self.model = body, model

    @abstractmethod
    def as_chat(self) -> Mapping[str, Any]:
        """Not yet checked. Raises `BadRequestError`, or anything at all for a malformed body."""

    @abstractmethod
    def response(self, completion: dict[str, Any]) -> object: ...

    @abstractmethod
    def stream(self, completion: dict[str, Any]) -> str:
        """The whole reply at once: it must be complete before it can be counted or tried again."""

    def count_tokens(self) -> object:
        raise BadRequestError("this API counts no tokens")

    def overflow(self) -> tuple[int, object]:
        """The status, and the JSON or the stream, by which this API's clients know of one."""
        message = "The messages exceed this model's maximum context length."
        return 400, error_body(message, "context_length_exceeded")


def error_body(message: str, code: str) -> dict[str, Any]:
    """Both OpenAI's and Anthropic's clients read it."""
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return {"type": "error", "error": error}


def named_events(events: Iterable[Mapping[str, Any]]) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
