"""OpenAI's Responses API: as it is to a provider that speaks it, else through litellm."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from evaluator.solvers.agent.api import ApiCall, BadRequestError, named_events, objects_in
from evaluator.solvers.model.protocols import RESPONSES
from evaluator.solvers.model.translations import ResponsesTranslation, with_all_tools
from evaluator.solvers.originals import Untranslated

_STATEFUL = ("previous_response_id", "conversation", "prompt", "background")
# The translation would leave these out in silence.
_STATEFUL_ITEMS = ("item_reference", "compaction_trigger")
_PASSED = ("instructions", "input", "tools", "tool_choice", "parallel_tool_calls", "text")
_SCHEMAS = ("parameters", "output_schema", "format", "arguments")
_REASONING = "reasoning.encrypted_content"
_CALL_TEXTS = {
    "function_call": ("arguments", "response.function_call_arguments"),
    "custom_tool_call": ("input", "response.custom_tool_call_input"),
}


class ResponsesCall(ApiCall):
    fails_in_stream = True
    _with_tools: dict[str, Any]

    def as_chat(self) -> Mapping[str, Any]:
        body = self.body
        if not (isinstance(body.get("input"), str | list) and body["input"]):
            raise BadRequestError("`input` must be text or a list of items")
        for name in filter(body.get, _STATEFUL):
            raise BadRequestError(f"`{name}` needs stored state: send the whole `input` each time")
        for item in body["input"] if isinstance(body["input"], list) else ():
            if item.get("type") in _STATEFUL_ITEMS:
                raise BadRequestError(f"an input item of the type {item['type']} is not served")
        for holder in objects_in([{"tools": body.get("tools")}, body["input"]], _SCHEMAS):
            _require_self_contained(holder)
        self._with_tools = body = with_all_tools(json.loads(json.dumps(body)))
        provider, model = self.model.route
        chat = ResponsesTranslation.transform_responses_api_request_to_chat_completion_request(
            model, body["input"], self._options(), provider
        )
        return {**chat, "prompt_cache_key": body.get("prompt_cache_key")}

    def untranslated(self, headers: Mapping[str, str]) -> Untranslated:
        fields = {name: self.body.get(name) for name in _PASSED}
        if self.body.get("store") is False:
            fields["store"] = False
        if _REASONING in (self.body.get("include") or ()):
            fields["include"] = [_REASONING]
        return Untranslated(RESPONSES.name, fields)

    def response(self, completion: dict[str, Any]) -> Any:
        translated = (
            ResponsesTranslation.transform_chat_completion_response_to_responses_api_response(
                self._with_tools["input"], self._options(), completion
            )
        )
        return translated.model_dump(mode="json", exclude_none=bool(self.body.get("stream")))

    def stream(self, response: dict[str, Any]) -> str:
        numbered = enumerate(_events(response))
        return named_events({**event, "sequence_number": number} for number, event in numbered)

    def failed_stream(self, error: dict[str, Any]) -> str:
        failed = {"object": "response", "status": "failed", "output": [], "error": error["error"]}
        return named_events([{"type": "response.failed", "sequence_number": 0, "response": failed}])

    def _options(self) -> Any:
        return {name: value for name, value in self._with_tools.items() if name != "input"}


def _require_self_contained(holder: dict[str, Any]) -> None:
    """The provider must run and fetch nothing on the agent's behalf."""
    for tool in holder.get("tools") or ():
        is_search = tool["type"] == "tool_search" and tool.get("execution") == "client"
        if not (is_search or tool["type"] in ("function", "custom", "namespace")):
            raise BadRequestError(f"the provider's own tool {tool['type']} is not offered")
    image = holder.get("image_url")
    is_remote = image and not (isinstance(image, str) and image.startswith("data:"))
    if is_remote or holder.get("file_url") or holder.get("file_id"):
        raise BadRequestError("an image or a file must be in a `data:` URL")


def _events(response: dict[str, Any]) -> Iterator[dict[str, Any]]:
    begun: dict[str, Any] = {**response, "status": "in_progress", "output": [], "usage": None}
    yield from ({"type": f"response.{n}", "response": begun} for n in ("created", "in_progress"))
    for index, item in enumerate(response["output"]):
        yield from ({**event, "output_index": index} for event in _item_events(item))
    # Codex would take `response.incomplete` for a lost connection, and sample again.
    yield {"type": "response.completed", "response": response}


def _item_events(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    place = {"item_id": item.get("id")}
    if item["type"] in _CALL_TEXTS:
        name, kind = _CALL_TEXTS[item["type"]]
        yield {"type": "response.output_item.added", "item": {**item, name: ""}}
        yield {"type": f"{kind}.delta", **place, "delta": item[name]}
        yield {"type": f"{kind}.done", **place, name: item[name]}
    elif item["type"] == "message":
        yield {"type": "response.output_item.added", "item": {**item, "content": []}}
        for index, part in enumerate(item["content"]):
            yield from ({**event, **place, "content_index": index} for event in _part_events(part))
    else:
        yield {"type": "response.output_item.added", "item": item}
    yield {"type": "response.output_item.done", "item": item}


def _part_events(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
    name = "refusal" if part["type"] == "refusal" else "text"
    text = part.get(name) or ""
    yield {"type": "response.content_part.added", "part": {**part, name: ""}}
    yield {"type": f"response.{part['type']}.delta", "delta": text, "logprobs": []}
    yield {"type": f"response.{part['type']}.done", name: text, "logprobs": []}
    yield {"type": "response.content_part.done", "part": part}
