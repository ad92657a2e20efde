"""Tools, calls and results in the form that litellm takes and gives."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evaluator.attempt import Message, Step
from evaluator.edits import ToolCall
from evaluator.edits.reasoning import answer_of
from evaluator.solvers.model.body import first_choice, is_object, table
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.request import Exchange
from evaluator.solvers.originals import ORIGINAL

Json = dict[str, Any]

_TEXT_EDITOR = {"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"}
_HAS_TEXT_EDITOR = re.compile(r"claude-(?![123]|instant)")
_HAS_FREE_FORM_TOOLS = re.compile(r"gpt-[5-9](?!.*chat)")
_AS_THE_SERVER_SENT = ("reasoning_content", "reasoning", "reasoning_details")
_SIGNED = ("thinking_blocks", "provider_specific_fields")
_NO_REPLY = {"role": "assistant", "content": "(no reply)"}
"""Some providers refuse a message that is empty, or a user's that follows a tool's."""


def offered(function: Json, endpoint: Endpoint) -> Json:
    """A model's maker may have built this tool in, and trained the model on that form."""
    if function["name"] == _TEXT_EDITOR["name"] and _is_anthropics(endpoint):
        return _TEXT_EDITOR if _HAS_TEXT_EDITOR.search(endpoint.model) else _as_function(function)
    if function["name"] == "apply_patch" and _takes_free_form(endpoint):
        return {"type": "custom", "custom": {k: function[k] for k in ("name", "description")}}
    return _as_function(function)


def read_message(exchange: Exchange, endpoint: Endpoint) -> tuple[list[ToolCall], Json]:
    """The calls of a response, and the message that stands for it in later turns, if any."""
    read = exchange.response.choices[0].message.model_dump(exclude_none=True)
    pairs = [_read_call(each, endpoint) for each in read.get("tool_calls", ())]
    text = read.get("content") or ""
    if not (pairs or answer_of(text)):
        return [], {}
    message: Json = {"role": "assistant", "content": text or None}
    if pairs:
        message["tool_calls"] = [echo for _, echo in pairs]
    # These serve where the original cannot be put back, as in a request that is signed.
    kept = (*_SIGNED, "reasoning_content") if endpoint.is_ollama else _SIGNED
    sent = table(first_choice(exchange.body).get("message"))
    source, names = (sent, _AS_THE_SERVER_SENT) if sent else (read, kept)
    message |= {name: source[name] for name in names if source.get(name)}
    if exchange.original:
        message[ORIGINAL] = exchange.original
    return [call for call, _ in pairs], message


def conversation_messages(history: Sequence[Message | Step], endpoint: Endpoint) -> list[Json]:
    messages: list[Json] = []
    for each in history:
        if isinstance(each, Step):
            messages += _step_messages(each)
            continue
        if each.role == "user" and messages and messages[-1]["role"] in ("user", "tool"):
            messages.append(_NO_REPLY)
        messages.append({"role": each.role, "content": each.content})
    if _is_anthropics(endpoint):
        # Each turn repeats the one before. Other providers cache that without being asked.
        messages[-1] |= {"cache_control": {"type": "ephemeral"}}
    return messages


def _step_messages(step: Step) -> Iterator[Json]:
    if not step.message:
        said = answer_of(step.text)
        yield {"role": "assistant", "content": said} if said else _NO_REPLY
        return
    yield json.loads(step.message)
    for call in step.tool_calls:
        yield {"role": "tool", "tool_call_id": call.id, "content": call.result}


def _read_call(given: Mapping[str, Any], endpoint: Endpoint) -> tuple[ToolCall, Json]:
    inner = given.get("function") or given.get("custom") or {}
    arguments = inner.get("arguments", inner.get("input")) or ""
    call = ToolCall(given["id"], inner.get("name") or "", arguments)
    signed = ("id", "extra_content", *(() if endpoint.speaks_openai else _SIGNED))
    echo = {name: given[name] for name in signed if given.get(name)}
    if call.name == "apply_patch" and _takes_free_form(endpoint):
        return call, echo | {"type": "custom", "custom": {"name": call.name, "input": arguments}}
    # Servers parse the earlier calls of a conversation, and would refuse it for a broken one.
    arguments = arguments if is_object(arguments) else "{}"
    return call, echo | _as_function({"name": call.name or "unnamed", "arguments": arguments})


def _as_function(function: Json) -> Json:
    return {"type": "function", "function": function}


def _is_anthropics(endpoint: Endpoint) -> bool:
    return endpoint.provider in ("anthropic", "vertex_ai") and "claude" in endpoint.model


def _takes_free_form(endpoint: Endpoint) -> bool:
    is_openais = endpoint.provider == "openai" and not endpoint.is_custom
    return is_openais and bool(_HAS_FREE_FORM_TOOLS.search(endpoint.model))
