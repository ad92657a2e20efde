"""A trainer's completion as the text of one reply."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Completion = str | Mapping[str, Any] | Iterable[Mapping[str, Any]]
"""Text, or the messages that the model and its tools added to the conversation."""

_NOT_THE_MODELS = ("tool", "user", "system", "developer")
_NO_ANSWER = ("thinking", "redacted_thinking", "reasoning", "refusal")
_REASONING = re.compile(r"(?s)\A\s*<think>.*?</think>")
_WRITTEN_CALL = re.compile(r"(?s)<tool_call>.*?</tool_call>")


def reply_text(completion: Completion) -> str:
    """All that the model said and called, in order. Raises `ValueError` for an unknown shape."""
    if isinstance(completion, str):
        return completion
    messages = [completion] if isinstance(completion, Mapping) else _items(completion)
    turns = [turn for message in messages if (turn := _turn(message))]
    if messages and all(message.get("role") in _NOT_THE_MODELS for message in messages):
        raise _unreadable("a conversation with no message of the assistant", messages)
    # The service looks for reasoning only at the start of a reply.
    return "\n".join([*turns[:1], *(_REASONING.sub("", turn) for turn in turns[1:])])


def _turn(message: object) -> str:
    if not isinstance(message, Mapping):
        raise _unreadable("a message", message)
    if (role := message.get("role", "assistant")) in _NOT_THE_MODELS:
        return ""
    if role != "assistant" or not message.keys() & {"content", "tool_calls", "reasoning_content"}:
        raise _unreadable("a message", message)
    text = "".join(_parts(message.get("content")))
    given = message.get("tool_calls")
    calls = [] if given is None else [_call(each) for each in _items(given)]
    # A parser may leave the calls that it read in the text, and each must count once.
    return "".join([_WRITTEN_CALL.sub("", text), *calls]) if calls else text


def _parts(content: object) -> Iterator[str]:
    if isinstance(content, str | None):
        yield content or ""
        return
    for part in _items(content):
        match part:
            case str():
                yield part
            case {"type": "text" | "output_text", "text": str(text)}:
                yield text
            case {"type": "tool_use" | "tool_call"}:
                yield _call(part)
            case {"type": kind} if kind in _NO_ANSWER:
                pass
            case _:
                raise _unreadable("a part of a message", part)


def _call(call: object) -> str:
    """A call that the model got wrong is passed on, and is malformed."""
    if not isinstance(call, Mapping):
        raise _unreadable("a tool call", call)
    inner = call.get("function") or call.get("custom") or call
    if not (isinstance(inner, Mapping) and inner.keys() & {"name", "arguments"}):
        raise _unreadable("a tool call", call)
    arguments = inner.get("arguments") or inner.get("input") or {}
    if isinstance(arguments, Mapping):
        # A table of several calls gives each the others' arguments too, as nulls.
        arguments = {name: value for name, value in arguments.items() if value is not None}
    written = {"name": str(inner.get("name") or ""), "arguments": arguments}
    return f"\n{json.dumps(written, default=list)}\n"


def _items(values: object) -> list[Any]:
    """verl holds lists as arrays."""
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping):
        return list(values)
    raise _unreadable("a list", values)


def _unreadable(what: str, value: object) -> ValueError:
    return ValueError(
        f"A completion holds {what} that cannot be read: {value!r:.200}. Give text, or messages "
        "with a `role`, and `content` or `tool_calls`."
    )
