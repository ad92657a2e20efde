"""Reads a provider's response: the text, how it ended, and what it used."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evaluator.attempt import Ending, Reply, Usage
from evaluator.edits.reasoning import answer_of
from evaluator.solvers.model.arguments import PRICES
from evaluator.solvers.model.body import first_choice, table
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.fault_rules import FaultKind
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.solvers.model.request import Exchange

HINTS = {
    Ending.TRUNCATED: "The reply hit the token limit: raise `model.max_tokens` "
    "or the server's context, unless the model was repeating itself.",
    Ending.REASONING_EXHAUSTED: "The tokens were used up on reasoning: raise `model.max_tokens`, "
    "or lower `model.reasoning_effort` or `model.thinking_tokens`.",
    Ending.EMPTY: "The model sent no text: check the server's chat template and stop words.",
    Ending.CONTEXT_OVERFLOW: "The conversation does not fit the model's context: "
    "give the server a larger one, or lower `model.max_tokens`.",
}
_ONLY_REASONING = (
    "The model sent no text beside its reasoning. If the answer is in there, the server's "
    "reasoning parser or chat template does not suit the model."
)
_REFUSAL = "The model sent a refusal, which is stored with its reasoning."
_TOOL_CALL = (
    "The model made a tool call, which is stored with its reasoning, but was offered no tool: "
    "turn off the server's tool-call parser, or try another `trial.edit_format`."
)
_FILTERED = "The provider's content filter stopped the reply, or the model refused."
_FAULT_HINTS = {
    FaultKind.REPETITION: "The server stopped the model for repeating itself: "
    "check `model.temperature` and the repeat penalty.",
    FaultKind.BAD_TOOL_CALL: "The model wrote a tool call that the server could not parse.",
}


def read_reply(exchange: Exchange, endpoint: Endpoint, params: Mapping[str, Any]) -> Reply:
    """Of a call that offered no tools."""
    message = exchange.response.choices[0].message
    text = endpoint.storable(message.content)
    usage = read_usage(exchange, endpoint, params)
    ending, hint = read_ending(exchange, text, usage)
    # Kept where they are shown but never parsed for edits.
    asides = [getattr(message, "reasoning_content", None)]
    if refusal := _refusal(exchange):
        asides.append(f"[refusal]\n{refusal}")
    for call in message.tool_calls or ():
        function = getattr(call, "function", None)
        asides.append(
            f"[tool call]\n{function.name}({function.arguments})" if function else str(call)
        )
        hint = hint if ending.ran_out_of_tokens else _TOOL_CALL
    reasoning = endpoint.storable("\n\n".join(filter(None, asides)))
    return Reply(text, reasoning, ending, hint, usage, exchange.sent)


def read_ending(exchange: Exchange, text: str, usage: Usage) -> tuple[Ending, str]:
    """How the text of a response ended, with the hint for that."""
    choice = exchange.response.choices[0]
    answer = answer_of(text)
    reasoned = (getattr(choice.message, "reasoning_content", None) or text).strip()
    if choice.finish_reason == "content_filter":
        return Ending.TRUNCATED if answer else Ending.EMPTY, _FILTERED
    if choice.finish_reason == "length":
        exhausted = (reasoned or usage.reasoning_tokens) and not answer
        ending = Ending.REASONING_EXHAUSTED if exhausted else Ending.TRUNCATED
    else:
        ending = Ending.COMPLETE if answer else Ending.EMPTY
    if exchange.fault:
        return ending, _FAULT_HINTS[exchange.fault]
    if _refusal(exchange):
        return ending, _REFUSAL
    return ending, _ONLY_REASONING if ending is Ending.EMPTY and reasoned else HINTS.get(ending, "")


def _refusal(exchange: Exchange) -> object:
    said = getattr(exchange.response.choices[0].message, "refusal", None)
    return said or table(first_choice(exchange.body).get("message")).get("refusal")


def read_usage(exchange: Exchange, endpoint: Endpoint, params: Mapping[str, Any]) -> Usage:
    usage = getattr(exchange.response, "usage", None)
    # Where the provider counts nothing, litellm puts 0, or for Ollama an estimate.
    if not getattr(usage, "prompt_tokens", 0) or (
        endpoint.is_ollama and "prompt_eval_count" not in exchange.body
    ):
        return Usage(seconds=exchange.seconds, tokens_per_second=_server_speed(exchange.body))
    assert usage is not None
    cost = _billed(table(exchange.body.get("usage")))
    if params.get(PRICES[0]) is not None:
        cost = usage.prompt_tokens * params[PRICES[0]] + usage.completion_tokens * params[PRICES[1]]
    elif cost is None and not endpoint.is_local:
        cost = _list_price(exchange.response, endpoint)
    # Ollama doesn't count reasoning apart, so any figure is litellm's estimate.
    details = None if endpoint.is_ollama else usage.completion_tokens_details
    return Usage(
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        reasoning_tokens=getattr(details, "reasoning_tokens", None),
        cached_tokens=getattr(usage.prompt_tokens_details, "cached_tokens", None),
        cost=cost,
        seconds=exchange.seconds,
        tokens_per_second=_server_speed(exchange.body)
        or usage.completion_tokens / exchange.seconds,
    )


def _billed(usage: Mapping[str, Any]) -> float | None:
    """With the user's own key, OpenRouter's `cost` is only its fee. Otherwise it is the whole."""
    cost = _number(usage.get("cost"))
    upstream = _number(table(usage.get("cost_details")).get("upstream_inference_cost"))
    return (cost or 0) + upstream if upstream and (usage.get("is_byok") or not cost) else cost


def _list_price(response: Any, endpoint: Endpoint) -> float | None:
    cost = response._hidden_params.get("response_cost")
    if not cost:  # A response that was put together from a stream has not been priced.
        with suppress(Exception):
            cost = litellm.completion_cost(
                response, endpoint.model, custom_llm_provider=endpoint.provider
            )
    return _number(cost) or None


def _server_speed(body: Mapping[str, Any]) -> float | None:
    """llama.cpp and Ollama time the generation alone."""
    if isinstance(timings := body.get("timings"), Mapping):
        return _number(timings.get("predicted_per_second"))
    tokens, nanoseconds = _number(body.get("eval_count")), _number(body.get("eval_duration"))
    return tokens / nanoseconds * 1e9 if tokens and nanoseconds else None


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < math.inf else None
