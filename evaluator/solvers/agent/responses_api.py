"""OpenAI's Responses API, through litellm's translation."""

from collections.abc import Mapping
from typing import Any

from evaluator.solvers.agent.api import ApiCall, BadRequestError, named_events
from evaluator.solvers.model.translations import (
    ResponsesTranslation,
    response_events,
    with_all_tools,
)

_STATEFUL = ("previous_response_id", "conversation", "prompt", "background")
# The translation would leave these out in silence.
_STATEFUL_ITEMS = ("item_reference", "compaction_trigger")
_PIECE_CHARACTERS = 1 << 16


class ResponsesCall(ApiCall):
    def as_chat(self) -> Mapping[str, Any]:
        body = self.body
        if not (isinstance(body.get("input"), str | list) and body["input"]):
            raise BadRequestError("`input` must be text or a list of items")
        for name in filter(body.get, _STATEFUL):
            raise BadRequestError(f"`{name}` needs stored state: send the whole `input` each time")
        for item in body["input"] if isinstance(body["input"], list) else ():
            if item.get("type") in _STATEFUL_ITEMS:
                raise BadRequestError(f"an input item of the type {item['type']} is not served")
        self.body = body = with_all_tools(body)
        for tool in body["tools"]:
            # litellm would leave some of the others out in silence.
            runs_in_agent = tool["type"] in ("function", "custom", "namespace")
            if not (runs_in_agent or tool.get("execution") == "client"):
                raise BadRequestError(f"the provider's own tool {tool['type']} is not offered")
        provider, model = self.model.route
        chat = ResponsesTranslation.transform_responses_api_request_to_chat_completion_request(
            model, body["input"], self._options(), provider
        )
        return {**chat, "prompt_cache_key": body.get("prompt_cache_key")}

    def response(self, completion: dict[str, Any]) -> object:
        return self._translated(completion).model_dump(mode="json")

    def stream(self, completion: dict[str, Any]) -> str:
        events = response_events(
            transformed=self._translated(completion), logging_obj=None, chunk_size=_PIECE_CHARACTERS
        )
        return named_events(event.model_dump(mode="json", exclude_none=True) for event in events)

    def overflow(self) -> tuple[int, object]:
        status, body = super().overflow()
        if not self.body.get("stream"):
            return status, body
        assert isinstance(body, dict)
        failed = {"object": "response", "status": "failed", "output": [], "error": body["error"]}
        event = {"type": "response.failed", "sequence_number": 0, "response": failed}
        return 200, named_events([event])

    def _options(self) -> Any:
        return {name: value for name, value in self.body.items() if name != "input"}

    def _translated(self, completion: dict[str, Any]) -> Any:
        return ResponsesTranslation.transform_chat_completion_response_to_responses_api_response(
            self.body["input"], self._options(), completion
        )
