"""Asks each kind of server for an amount of thinking in its own terms, and checks that it obeys."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from evaluator.errors import InputError, SolverError
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.request import Exchange
from evaluator.spec import ModelOptions


def thinking_fields(options: ModelOptions, endpoint: Endpoint) -> dict[str, Any]:
    if (budget := options.thinking_tokens) is None:
        return {}
    if options.max_tokens and budget >= options.max_tokens:
        raise InputError(
            "`model.thinking_tokens` leaves no room for an answer: "
            "make it less than `model.max_tokens`",
            "thinking_tokens",
        )
    if endpoint.provider == "openrouter":
        return {"reasoning": {"max_tokens": budget} if budget else {"enabled": False}}
    if endpoint.is_ollama and not budget:
        return {"think": False}
    # litellm sends Gemini nothing for "disabled".
    as_budget = budget or _is_gemini(endpoint)
    thinking = {"type": "enabled", "budget_tokens": budget} if as_budget else {"type": "disabled"}
    if endpoint.is_ollama or not endpoint.is_custom:
        return {"thinking": thinking}
    # Chat templates differ in the name of their switch, and servers ignore what they don't know.
    switch = dict.fromkeys(("enable_thinking", "thinking"), budget > 0)
    fields: dict[str, Any] = {"chat_template_kwargs": switch}
    if budget:  # As vLLM and llama.cpp name it.
        fields |= {"thinking_token_budget": budget, "thinking_budget_tokens": budget}
    # This may also be a gateway to a hosted model.
    return fields | {"thinking": thinking} if endpoint.provider == "openai" else fields


def require_mapped(
    settings: Mapping[str, Any], mapped: Callable[[Mapping[str, Any]], object], endpoint: Endpoint
) -> None:
    """litellm may send a model that it should think, and leave out how much."""
    thinking = settings.get("thinking")
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    sent = json.dumps(mapped(settings), default=str)
    if budget is not None and not re.search(
        rf'(?i)(budget|tokens)\w*": {re.escape(str(budget))}\b', sent
    ):
        raise InputError(
            f"{endpoint.model} takes no thinking budget of {budget}: "
            "use `model.reasoning_effort` in place of `model.thinking_tokens`",
            "thinking_tokens",
        )
    if (effort := settings.get("reasoning_effort")) in ("minimal", "low", "medium", "high"):
        try:
            low, high = (mapped({**settings, "reasoning_effort": e}) for e in ("low", "high"))
        except Exception:
            return  # It tells the levels apart.
        if low == high:
            raise InputError(
                f"{endpoint.model} has no levels of reasoning, so {effort} would only turn it on: "
                "leave out `model.reasoning_effort`",
                "reasoning_effort",
            )


def llama_cpp_switches(effort: str, template: str) -> dict[str, object]:
    """llama.cpp reads an effort only as a variable of the chat template."""
    if effort == "none":
        return {"enable_thinking": False}
    if "reasoning_effort" not in template:
        raise SolverError(
            "The server's chat template has no levels of reasoning: "
            "start a run without `model.reasoning_effort`.",
            fatal=True,
        ).as_permanent()
    return {"reasoning_effort": effort}


def require_obeyed(options: ModelOptions, endpoint: Endpoint, exchange: Exchange) -> None:
    """A server may accept a field and not read it, which only its reply shows."""
    budget = options.thinking_tokens
    # A hosted model takes its budget as a guide.
    if budget is None or (budget and not endpoint.is_custom):
        return
    response = exchange.response
    reasoning = getattr(response.choices[0].message, "reasoning_content", None) or ""
    details = getattr(getattr(response, "usage", None), "completion_tokens_details", None)
    # A word is at least one token. An empty pair of tags may be counted as a few.
    words, counted = len(reasoning.split()), getattr(details, "reasoning_tokens", None) or 0
    if max(words, counted - 8) > (2 * budget + 100 if budget else 0):
        raise SolverError(
            f"{options.model} ignores `model.thinking_tokens` {budget}: it reasoned for at least "
            f"{max(words, counted)} tokens. Start a run without it, or with the server's own field "
            "in `model.params_json`.",
            fatal=True,
        ).as_permanent()


def _is_gemini(endpoint: Endpoint) -> bool:
    return endpoint.provider in ("gemini", "vertex_ai") and not endpoint.is_claude
