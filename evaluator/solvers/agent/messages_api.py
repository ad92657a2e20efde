"""Anthropic's Messages API: as it is to a provider that speaks it, else through litellm."""

import json
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from evaluator.solvers.agent.api import (
    ApiCall,
    BadRequestError,
    error_body,
    named_events,
    objects_in,
)
from evaluator.solvers.agent.chat_api import read_request
from evaluator.solvers.model.body import is_object, table
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.solvers.model.protocols import MESSAGES
from evaluator.solvers.model.translations import MessagesTranslation
from evaluator.solvers.originals import Untranslated

_PASSED = ("system", "messages", "tools", "tool_choice")
_ENDING = ("stop_reason", "stop_sequence", "stop_details")
_IN_DELTAS = {"text": ("text",), "thinking": ("thinking", "signature")}


class MessagesCall(ApiCall):
    heartbeat = named_events([{"type": "ping"}])
    _tool_names: dict[str, str]
    """Those that had to be shortened, with the agent's own."""

    def as_chat(self) -> Mapping[str, Any]:
        for tool in self.body.get("tools") or ():
            if tool.get("type") not in (None, "custom"):
                raise BadRequestError(f"the provider's own tool {tool['type']} is not offered")
        provider, model = self.model.route
        request: Any = {**self.body, "model": model}
        chat, self._tool_names = MessagesTranslation().translate_anthropic_to_openai(
            request, custom_llm_provider=provider
        )
        return chat

    def untranslated(self, headers: Mapping[str, str]) -> Untranslated | None:
        body = self.body
        for block in objects_in([body.get("system"), body["messages"]], opaque=("input",)):
            if table(block.get("source")).get("type") not in (None, "base64", "text", "content"):
                raise BadRequestError("an image or a document must be in the request itself")
        # litellm may ask for a format through a tool of its own.
        if body.get("output_format") or table(body.get("output_config")).get("format"):
            return None
        betas = re.findall(r"(?a)[\w.-]+", headers.get("anthropic-beta", ""))
        return Untranslated(MESSAGES.name, {name: body.get(name) for name in _PASSED}, betas)

    def count_tokens(self) -> object:
        """An estimate, from the one tokenizer that needs no download."""
        fields = read_request(self.as_chat())
        count = litellm.token_counter(
            messages=fields["messages"],
            tools=fields.get("tools"),
            use_default_image_token_count=True,
        )
        return {"input_tokens": count}

    def response(self, completion: dict[str, Any]) -> Any:
        response = litellm.ModelResponse(**completion)
        for call in response.choices[0].message.tool_calls or ():
            # This API cannot carry broken JSON. The agent will tell the model what is missing.
            if not is_object(call.function.arguments):
                call.function.arguments = "{}"
        return MessagesTranslation().translate_openai_response_to_anthropic(
            response, self._tool_names
        )

    def stream(self, response: dict[str, Any]) -> str:
        # Claude Code joins the replies that share an id, and some servers have only one.
        return named_events(_events({**response, "id": f"msg_{uuid.uuid4().hex}"}))

    def overflow(self) -> dict[str, Any]:
        # Clients know it by these first words.
        message = "prompt is too long: it exceeds this model's maximum context length"
        return error_body(message, "context_length_exceeded")


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    ending = {name: message[name] for name in _ENDING if name in message}
    yield {"type": "message_start", "message": {**message, **dict.fromkeys(ending), "content": []}}
    for index, block in enumerate(message["content"]):
        start, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": message.get("usage")}
    yield {"type": "message_stop"}


def _in_pieces(block: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Clients take these fields from the deltas alone."""
    if block["type"] == "tool_use":
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        return {**block, "input": {}}, [delta]
    names = _IN_DELTAS.get(block["type"], ())
    deltas = [{"type": f"{name}_delta", name: block[name]} for name in names if block.get(name)]
    return block | dict.fromkeys(names, ""), deltas
