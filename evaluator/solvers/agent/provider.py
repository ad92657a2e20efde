"""Makes an agent's calls with the run's model, options and key."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from evaluator.solvers.agent.chat_api import SAMPLING
from evaluator.solvers.agent.metering import ModelAnswer
from evaluator.solvers.model import ModelSolver
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.solvers.model.response import read_usage
from evaluator.solvers.originals import UNTRANSLATED
from evaluator.spec import ModelOptions

_MESSAGE = (
    "role",
    "content",
    "tool_calls",
    "reasoning_content",
    "thinking_blocks",
    "reasoning_details",
)


class Provider:
    def __init__(
        self, options: ModelOptions, notify: Callable[[str], None] = lambda _: None
    ) -> None:
        self._solver = ModelSolver(options, notify)
        self._endpoint = endpoint = self._solver.endpoint
        # For Ollama, litellm would ask a server at the default address what the model can do.
        self.route = ("hosted_vllm" if endpoint.is_ollama else endpoint.provider, endpoint.model)
        self._most_tokens = _output_limit(endpoint)
        self._params = options.params
        self.name = options.model
        self._overruled = {*options.params}
        if "max_completion_tokens" in options.params:
            self._overruled.add("max_tokens")
        if options.thinking_tokens or options.reasoning_effort:
            # Providers refuse these beside reasoning, which the agent doesn't know to be on.
            self._overruled |= {"temperature", "top_p"}
        thinks_as_told = options.thinking_tokens is not None or options.reasoning_effort
        # Anthropic refuses thinking beside a temperature.
        if thinks_as_told or (endpoint.is_claude and options.temperature is not None):
            self._overruled |= {"thinking", "reasoning_effort"}

    async def server_conditions(self) -> dict[str, str]:
        return await self._solver.server_conditions()

    async def answer(self, fields: Mapping[str, Any]) -> ModelAnswer | None:
        passed = {name: value for name, value in fields.items() if self._passes(name, value)}
        if self._most_tokens and "max_tokens" in passed:  # An agent asks for what its own allow.
            passed["max_tokens"] = min(passed["max_tokens"], self._most_tokens)
        # Ollama speaks none of the agents' APIs, and its context is sized by these fields.
        if (own := passed.pop(UNTRANSLATED, None)) and not self._endpoint.is_ollama:
            kept = {name: value for name, value in own.fields.items() if name not in self._params}
            passed[UNTRANSLATED] = replace(own, fields=kept)
        exchange = await self._solver.complete(passed)
        if exchange is None:
            return None
        response = exchange.response.model_dump()
        choice = response["choices"][0]
        said, extras = choice["message"], choice["message"].get("provider_specific_fields") or {}
        message = {n: value for n in _MESSAGE if (value := said.get(n) or extras.get(n))}
        completion = {
            "id": response["id"],
            "object": "chat.completion",
            "created": response["created"],
            "model": self.name,
            "choices": [
                {
                    "index": 0,
                    "message": {"content": said.get("content"), **message},
                    "finish_reason": choice["finish_reason"],
                }
            ],
            "usage": response.get("usage"),
        }
        shown = json.dumps([completion, exchange.untranslated])
        completion, untranslated = json.loads(self._endpoint.without_key(shown))
        usage = read_usage(exchange, self._endpoint, self._params)
        return ModelAnswer(completion, usage, exchange.sent, exchange.original, untranslated)

    def _passes(self, name: str, value: object) -> bool:
        """The user's setting wins, and an agent's habit that the model can't take is left out."""
        if name not in SAMPLING:
            return True
        endpoint, setting = self._endpoint, json.dumps({name: value})
        return name not in self._overruled and _is_supported(
            endpoint.provider, endpoint.model, setting
        )


def _output_limit(endpoint: Endpoint) -> int | None:
    if not endpoint.is_custom:
        with suppress(Exception):  # litellm doesn't know the model.
            return litellm.get_model_info(endpoint.model, endpoint.provider)["max_output_tokens"]
    return None


@lru_cache(maxsize=256)
def _is_supported(provider: str, model: str, setting: str) -> bool:
    try:
        litellm.get_optional_params(
            model=model, custom_llm_provider=provider, **json.loads(setting)
        )
    except Exception:
        return False
    return True
