"""Reads a provider's response: the text, how it ended, and what it used."""

import math
from collections.abc import Mapping
from typing import Any

from evaluator.attempt import Ending, Reply, Usage
from evaluator.solvers.model.arguments import PRICES
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.request import Exchange
from evaluator.solvers.reasoning import answer_of
from evaluator.text import without_surrogates

HINTS = {
    Ending.TRUNCATED: "The reply hit the token limit: raise `model.max_tokens` "
    "or the server's context, unless the model was repeating itself.",
    Ending.REASONING_EXHAUSTED: "The tokens were used up on reasoning: raise `model.max_tokens`, "
    "or lower `model.reasoning_effort` or `model.thinking_tokens`.",
    Ending.EMPTY: "The model sent no text: check the server's chat template and stop words.",
    Ending.CONTEXT_OVERFLOW: "The conversation does not fit the model's context: "
    "give the server a larger one, or lower `model.max_tokens`.",
}


def read_reply(exchange: Exchange, endpoint: Endpoint, params: Mapping[str, Any]) -> Reply:
    choice = exchange.response.choices[0]
    text = _storable(choice.message.content, endpoint)
    reasoning = _storable(getattr(choice.message, "reasoning_content", None), endpoint)
    usage = read_usage(exchange, endpoint, params)
    answer = answer_of(text)
    ending = Ending.COMPLETE if answer else Ending.EMPTY
    if choice.finish_reason == "length":
        reasoned = reasoning or text.strip() or usage.reasoning_tokens
        ending = Ending.REASONING_EXHAUSTED if reasoned and not answer else Ending.TRUNCATED
    hint = HINTS.get(ending, "")
    if choice.finish_reason == "content_filter":
        ending = Ending.TRUNCATED if answer else Ending.EMPTY
        hint = "The provider's content filter stopped the reply."
    return Reply(text, reasoning, ending, hint, usage, exchange.sent)


def read_usage(exchange: Exchange, endpoint: Endpoint, params: Mapping[str, Any]) -> Usage:
    usage = getattr(exchange.response, "usage", None)
    # Where the provider counts nothing, litellm puts 0, or for Ollama an estimate.
    if not getattr(usage, "prompt_tokens", 0) or (
        endpoint.is_ollama and "prompt_eval_count" not in exchange.body
    ):
        return Usage(seconds=exchange.seconds, tokens_per_second=_server_speed(exchange.body))
    assert usage is not None
    cost = _number(getattr(usage, "cost", None))
    if params.get(PRICES[0]) is not None:
        cost = usage.prompt_tokens * params[PRICES[0]] + usage.completion_tokens * params[PRICES[1]]
    elif cost is None and not endpoint.is_local:
        cost = exchange.response._hidden_params.get("response_cost") or None
    return Usage(
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        reasoning_tokens=getattr(usage.completion_tokens_details, "reasoning_tokens", None),
        cached_tokens=getattr(usage.prompt_tokens_details, "cached_tokens", None),
        cost=cost,
        seconds=exchange.seconds,
        tokens_per_second=_server_speed(exchange.body)
        or usage.completion_tokens / exchange.seconds,
    )


def _server_speed(body: Mapping[str, Any]) -> float | None:
    """llama.cpp and Ollama time the generation alone."""
    if isinstance(timings := body.get("timings"), Mapping):
        return _number(timings.get("predicted_per_second"))
    tokens, nanoseconds = _number(body.get("eval_count")), _number(body.get("eval_duration"))
    return tokens / nanoseconds * 1e9 if tokens and nanoseconds else None


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < math.inf else None


def _storable(text: str | None, endpoint: Endpoint) -> str:
    return endpoint.without_key(without_surrogates(text or ""))
