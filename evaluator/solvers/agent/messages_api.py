"""Anthropic's Messages API, through litellm's translation."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evaluator.solvers.agent.api import ApiCall, BadRequestError, error_body
from evaluator.solvers.agent.chat_api import read_request
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.solvers.model.translations import MessageEvents, MessagesTranslation


class MessagesCall(ApiCall):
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
            if not _is_object(call.function.arguments):
                call.function.arguments = "{}"
        return MessagesTranslation().translate_openai_response_to_anthropic(
            response, self._tool_names
        )

    def stream(self, completion: dict[str, Any]) -> str:
        return b"".join(MessageEvents(self.response(completion)).chunks).decode()

    def overflow(self) -> tuple[int, object]:
        # Clients know it by these first words.
        message = "prompt is too long: it exceeds this model's maximum context length"
        return 400, error_body(message, "context_length_exceeded")


def _is_object(arguments: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(arguments), dict)
    return False
