"""litellm's translations between chat completions and the providers' other APIs."""

from typing import Any

from evaluator.solvers.model import litellm_setup  # noqa: F401

# isort: split
from litellm.llms.anthropic.messages.adapters.transformation import LiteLLMAnthropicMessagesAdapter
from litellm.responses.additional_tools import hoist_additional_tools
from litellm.responses.litellm_completion_transformation.client_tool_search import (
    bridge_client_tool_search,
)
from litellm.responses.litellm_completion_transformation.transformation import (
    LiteLLMCompletionResponsesConfig as ResponsesTranslation,
)

__all__ = ["MessagesTranslation", "ResponsesTranslation", "with_all_tools"]


def with_all_tools(body: dict[str, Any]) -> dict[str, Any]:
    """A Responses request may declare tools within its input, where the translation misses them."""
    hoisted = hoist_additional_tools(body["input"], body.get("tools"), drop_params=False)
    found = bridge_client_tool_search(hoisted.input, hoisted.tools)
    return {**body, "input": found.input, "tools": list(found.tools)}


class MessagesTranslation(LiteLLMAnthropicMessagesAdapter):
    @classmethod
    def target_consumes_cache_control(cls, model: str) -> bool:
        """Gemini caches by itself. For marks, litellm would buy it a new stored cache each call."""
        return "gemini" not in model.lower() and super().target_consumes_cache_control(model)
