"""What the metering endpoint needs of each API that it serves."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from evaluator.solvers.agent.metering import Model
from evaluator.solvers.originals import Untranslated


class BadRequestError(Exception):
    """We cannot serve the request. The argument says why."""


class ApiCall(ABC):
    """One request, turned into a chat completion and back."""

    heartbeat = ": waiting\n\n"
    """What a stream carries while the model is at work."""
    fails_in_stream = False
    """Its clients look for an overflow in the stream, not in the status."""

    def __init__(self, body: dict[str, Any], model: Model) -> None:
        self.body, self.model = body, model

    @abstractmethod
    def as_chat(self) -> Mapping[str, Any]:
        """Not yet checked. Raises `BadRequestError`, or anything at all for a malformed body."""

    def untranslated(self, headers: Mapping[str, str]) -> Untranslated | None:
        """For a provider that speaks this API. Raises as `as_chat` does."""
        return None

    @abstractmethod
    def response(self, completion: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def stream(self, response: dict[str, Any]) -> str:
        """The whole reply at once: it must be complete before it can be counted or tried again."""

    def count_tokens(self) -> object:
        raise BadRequestError("this API counts no tokens")

    def overflow(self) -> dict[str, Any]:
        """The error by which this API's clients know of one."""
        message = "The messages exceed this model's maximum context length."
        return error_body(message, "context_length_exceeded")

    def failed_stream(self, error: dict[str, Any]) -> str:
        return named_events([error])


def error_body(message: str, code: str) -> dict[str, Any]:
    """Both OpenAI's and Anthropic's clients read it."""
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return {"type": "error", "error": error}


def objects_in(value: object, opaque: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """At any depth, but for the `opaque` fields, which hold the agent's or the model's own data."""
    if isinstance(value, dict):
        yield value
        value = [item for name, item in value.items() if name not in opaque]
    for item in value if isinstance(value, list) else ():
        yield from objects_in(item, opaque)


def named_events(events: Iterable[Mapping[str, Any]]) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
