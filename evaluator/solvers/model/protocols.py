"""Where each provider's protocol keeps a conversation, the model's turns and its tool calls."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from evaluator.solvers.model.body import events_in, first_choice, is_object, read_body, table

Json = dict[str, Any]


class WireProtocol(ABC):
    name: str
    """It is stored with a model's turns."""
    path: str
    """A pattern for the end of a request's path."""
    conversation = "messages"
    call_id = "id"
    result_id: str

    def whole(self, text: str) -> Json:
        """A response's body. A stream's is put together into what a plain call would have got."""
        with suppress(ValueError, RecursionError):
            return table(json.loads(text))
        return self._assembled(text)

    def is_the_models(self, entry: Json) -> bool:
        return entry.get("role") == "assistant"

    def resent(self, turn: list[Json], translated: list[Json]) -> list[Json]:
        """The turn as it goes back, in place of litellm's translation of it."""
        return turn

    @abstractmethod
    def turn_in(self, body: Json) -> list[Json]:
        """The entries that a response adds to the conversation."""

    @abstractmethod
    def calls(self, entry: Json) -> list[Json]: ...

    @abstractmethod
    def results(self, entry: Json) -> list[Json]: ...

    @abstractmethod
    def _assembled(self, stream: str) -> Json: ...


class Chat(WireProtocol):
    name, path, result_id = "chat", "/chat/completions", "tool_call_id"

    def turn_in(self, body: Json) -> list[Json]:
        message = table(first_choice(body).get("message"))
        return [{"role": "assistant", **message}] if message else []

    def resent(self, turn: list[Json], translated: list[Json]) -> list[Json]:
        """Servers refuse a conversation for a broken call of their own, or for an empty list."""
        mended = iter([call for entry in translated for call in self.calls(entry)])
        for message in turn:
            pairs = zip(self.calls(message), mended, strict=False)
            if calls := [call if _is_sound(call) else other for call, other in pairs]:
                message["tool_calls"] = calls
            else:
                message.pop("tool_calls", None)
        return turn

    def calls(self, entry: Json) -> list[Json]:
        return _tables(entry.get("tool_calls"))

    def results(self, entry: Json) -> list[Json]:
        return [entry] if entry.get("role") == "tool" else []

    def _assembled(self, stream: str) -> Json:
        return read_body(stream)


class Responses(WireProtocol):
    name, path, conversation = "responses", "/responses", "input"
    call_id = result_id = "call_id"

    def is_the_models(self, entry: Json) -> bool:
        is_thought = entry.get("type") == "reasoning"
        return is_thought or super().is_the_models(entry) or bool(self.calls(entry))

    def turn_in(self, body: Json) -> list[Json]:
        return _tables(body.get("output"))

    def calls(self, entry: Json) -> list[Json]:
        return [entry] if str(entry.get("type")).endswith("_call") else []

    def results(self, entry: Json) -> list[Json]:
        return [entry] if str(entry.get("type")).endswith("_call_output") else []

    def _assembled(self, stream: str) -> Json:
        events = list(events_in(stream))
        body = next((table(e["response"]) for e in reversed(events) if "response" in e), {})
        # Some servers don't repeat the items at the end.
        done = [e.get("item") for e in events if e.get("type") == "response.output_item.done"]
        return body | {"output": body.get("output") or done}


class Messages(WireProtocol):
    name, path, result_id = "messages", "/messages|:(streamR|r)awPredict", "tool_use_id"

    def turn_in(self, body: Json) -> list[Json]:
        # Claude may send an empty text, but takes none.
        blocks = [each for each in _tables(body.get("content")) if each.get("text") != ""]
        return [{"role": "assistant", "content": blocks}] if blocks else []

    def resent(self, turn: list[Json], translated: list[Json]) -> list[Json]:
        marked = (block for entry in translated for block in _tables(entry.get("content")))
        mark = next(filter(None, (block.get("cache_control") for block in marked)), None)
        if mark and (blocks := _of_type(turn[-1], "text", "tool_use")):
            blocks[-1]["cache_control"] = mark
        return turn

    def calls(self, entry: Json) -> list[Json]:
        return _of_type(entry, "tool_use")

    def results(self, entry: Json) -> list[Json]:
        return _of_type(entry, "tool_result")

    def _assembled(self, stream: str) -> Json:
        body: Json = {}
        blocks: dict[object, Json] = {}
        deltas: dict[object, list[Json]] = {}
        for event in events_in(stream):
            match event:
                case {"type": "message_start", "message": dict(message)}:
                    body = message
                case {"type": "content_block_start", "index": index, "content_block": dict(block)}:
                    blocks[index] = block
                case {"type": "content_block_delta", "index": index, "delta": dict(delta)}:
                    deltas.setdefault(index, []).append(delta)
                case {"type": "message_delta", "delta": dict(delta)}:
                    counts = {k: v for k, v in table(event.get("usage")).items() if v is not None}
                    body |= delta | {"usage": table(body.get("usage")) | counts}
        content = [_filled(block, deltas.get(index, [])) for index, block in blocks.items()]
        return body | {"content": content}


class Gemini(WireProtocol):
    name, path, conversation = "gemini", ":(streamG|g)enerateContent", "contents"
    result_id = "id"

    def is_the_models(self, entry: Json) -> bool:
        return entry.get("role") == "model"

    def turn_in(self, body: Json) -> list[Json]:
        parts = [part for part in _parts_in(body) if part != {"text": ""}]
        return [{"role": "model", "parts": parts}] if parts else []

    def calls(self, entry: Json) -> list[Json]:
        return _held(entry, "functionCall", "function_call")

    def results(self, entry: Json) -> list[Json]:
        return _held(entry, "functionResponse", "function_response")

    def _assembled(self, stream: str) -> Json:
        parts = [part for event in events_in(stream) for part in _parts_in(event)]
        return {"candidates": [{"content": {"parts": parts}}]}


CHAT, RESPONSES, MESSAGES, GEMINI = _ALL = Chat(), Responses(), Messages(), Gemini()


def protocol_at(path: str) -> WireProtocol | None:
    return next((each for each in _ALL if re.search(rf"({each.path})\Z", path)), None)


def _tables(values: object) -> list[Json]:
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []


def _is_sound(call: Json) -> bool:
    function = table(call.get("function"))
    is_whole = function.get("name") and is_object(function.get("arguments"))
    return bool(call.get("id") and (is_whole or "custom" in call))


def _of_type(entry: Json, *types: str) -> list[Json]:
    return [block for block in _tables(entry.get("content")) if block.get("type") in types]


def _filled(block: Json, deltas: Iterable[Json]) -> Json:
    pieces: dict[str, list[Any]] = {}
    for delta in deltas:
        for name in delta.keys() - {"type"}:
            pieces.setdefault(name, []).append(delta[name])
    if citations := pieces.pop("citation", None):
        block["citations"] = citations
    if is_object(arguments := "".join(pieces.pop("partial_json", ()))):
        block["input"] = json.loads(arguments)
    for name, texts in pieces.items():
        block[name] = "".join(t for t in (block.get(name), *texts) if isinstance(t, str))
    return block


def _parts_in(body: Json) -> list[Json]:
    candidate = next(iter(_tables(body.get("candidates"))), {})
    return _tables(table(candidate.get("content")).get("parts"))


def _held(entry: Json, *names: str) -> list[Json]:
    parts = _tables(entry.get("parts"))
    return [table(part[name]) for part in parts for name in names if name in part]
