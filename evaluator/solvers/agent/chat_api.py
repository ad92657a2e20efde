"""OpenAI's chat completions, into which the other APIs are translated too.

Only listed fields pass. Any other might steer litellm, or make the host or the provider
fetch something from the network on the agent's behalf.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from evaluator.solvers.agent.api import ApiCall, BadRequestError

SAMPLING: Mapping[str, type | tuple[type, ...]] = {
    "temperature": (int, float),
    "top_p": (int, float),
    "frequency_penalty": (int, float),
    "presence_penalty": (int, float),
    "max_tokens": int,
    "seed": int,
    "stop": (str, list),
    "reasoning_effort": str,
    "thinking": dict,
    "parallel_tool_calls": bool,
    "prompt_cache_key": str,
    "prompt_cache_retention": str,
}
_FIELDS = {**SAMPLING, "tools": list, "tool_choice": (str, dict), "response_format": dict}
_ROLES = ("system", "developer", "user", "assistant", "tool")
_MESSAGE = (
    *("role", "content", "name", "tool_calls", "tool_call_id"),
    *("reasoning_content", "reasoning_details", "thinking_blocks", "cache_control"),
)


class ChatCall(ApiCall):
    @property
    def heartbeat(self) -> str:  # type: ignore[override]
        """Some clients wait for chunks, and take no notice of comments."""
        head = {"id": "waiting", "object": "chat.completion.chunk", "created": 0}
        choice = {"index": 0, "delta": {}, "finish_reason": None}
        return _data([{**head, "model": self.model.name, "choices": [choice]}])

    def as_chat(self) -> Mapping[str, Any]:
        return self.body

    def response(self, completion: dict[str, Any]) -> dict[str, Any]:
        return completion

    def stream(self, response: dict[str, Any]) -> str:
        options = self.body.get("stream_options")
        with_usage = isinstance(options, dict) and bool(options.get("include_usage"))
        return _as_stream(response, with_usage)

    def failed_stream(self, error: dict[str, Any]) -> str:
        return _data([error])


def read_request(body: Mapping[str, Any]) -> dict[str, Any]:
    if not (isinstance(body.get("messages"), list) and body["messages"]):
        raise BadRequestError("`messages` must be a list of messages")
    if body.get("n") not in (None, 1):
        raise BadRequestError("`n` must be 1")
    fields = {name: body[name] for name in _FIELDS if body.get(name) not in (None, [])}
    if limit := body.get("max_completion_tokens"):
        fields["max_tokens"] = limit
    if isinstance(effort := fields.get("reasoning_effort"), dict):  # It also asks for a summary.
        fields["reasoning_effort"] = effort.get("effort")
    for name, value in fields.items():
        if not isinstance(value, _FIELDS[name]):
            raise BadRequestError(f"`{name}` has the wrong type")
    if "tools" in fields:
        fields["tools"] = [_tool(tool) for tool in fields["tools"]]
    return {**fields, "messages": [_message(message) for message in body["messages"]]}


def _tool(tool: object) -> dict[str, Any]:
    match tool:
        case {"type": "function", "function": {"name": str()} as function, **rest}:
            return {"type": "function", "function": function, **_cache_mark(rest)}
    raise BadRequestError("each tool must be a `function` with a name")


def _message(message: object) -> dict[str, Any]:
    if not (isinstance(message, dict) and message.get("role") in _ROLES):
        raise BadRequestError(f"each message needs a `role`: {', '.join(_ROLES)}")
    kept = {name: message[name] for name in _MESSAGE if message.get(name) is not None}
    calls = kept.get("tool_calls", [])
    if not (isinstance(calls, list) and all(map(_is_call, calls))):
        raise BadRequestError("`tool_calls` must be a list of calls of functions")
    content = message.get("content")
    if not isinstance(content, str | None):
        content = [_part(part) for part in (content if isinstance(content, list) else [None])]
    return {**kept, "content": content}


def _part(part: object) -> dict[str, Any]:
    match part:
        case {"type": "text", "text": str(text), **rest}:
            return {"type": "text", "text": text, **_cache_mark(rest)}
        case {"type": "image_url", "image_url": {"url": str(url)}, **rest} if url.startswith(
            "data:"
        ):
            if "://" not in url:
                return {"type": "image_url", "image_url": {"url": url}, **_cache_mark(rest)}
    raise BadRequestError("content must be text, or an image in a `data:` URL")


def _cache_mark(block: Mapping[Any, Any]) -> dict[str, Any]:
    mark = block.get("cache_control")
    return {"cache_control": mark} if mark else {}


def _is_call(call: object) -> bool:
    return isinstance(call, dict) and isinstance(call.get("function"), dict)


def _as_stream(completion: Mapping[str, Any], with_usage: bool) -> str:
    choice = completion["choices"][0]
    delta = dict(choice["message"])
    if calls := delta.get("tool_calls"):
        delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
    head = {**completion, "object": "chat.completion.chunk", "usage": None}
    chunks = [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        *([{**head, "choices": [], "usage": completion["usage"]}] if with_usage else []),
    ]
    return f"{_data(chunks)}data: [DONE]\n\n"


def _data(chunks: Iterable[object]) -> str:
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
