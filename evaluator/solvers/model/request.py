"""One request to a provider, with what really went out and came back."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
import openai

from evaluator.solvers.model.body import first_choice, read_body, table, with_plain_content
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.errors import Fault, broken_off, classify, reported_fault
from evaluator.solvers.model.fault_rules import FaultKind
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.solvers.model.restoring import Originals
from evaluator.solvers.model.wire import Wire, recording
from evaluator.solvers.originals import UNTRANSLATED

_CONNECT_SECONDS = 20
_CONVERSATION = (
    "messages",
    "system",
    "system_instruction",
    "contents",
    "prompt",
    "input",
    "instructions",
)


@dataclass(frozen=True)
class Exchange:
    response: Any
    """litellm's `ModelResponse`, with at least one choice. It is the same if it was streamed."""
    body: Mapping[str, Any]
    """The provider's own JSON."""
    sent: Mapping[str, object]
    seconds: float
    fault: FaultKind | None = None
    """A failure of the model's that the server reported as an error. The response is empty."""
    original: dict[str, Any] | None = None
    """The model's turn in the provider's own form, to be sent back as a message's `ORIGINAL`."""
    untranslated: dict[str, Any] | None = None
    """The whole response, if the request was passed through."""


async def send(endpoint: Endpoint, arguments: Mapping[str, Any], timeout: float) -> Exchange:
    """Streams if the arguments say so. Raises `Fault`."""
    request: dict[str, Any] = {}

    def observe(call: Mapping[str, Any]) -> None:
        seen = (call.get("additional_args") or {}).get("complete_input_dict")
        request.update(read_body(seen) if isinstance(seen, str) else table(seen))

    started, streamed = time.monotonic(), bool(arguments.get("stream"))
    response, failure, arguments = None, None, dict(arguments)
    originals = Originals.taken_from(arguments)
    with recording(originals.rewrite) as wire:
        try:
            # Not every provider's handler keeps to litellm's time-out.
            async with asyncio.timeout(timeout):
                response = await litellm.acompletion(
                    **json.loads(json.dumps(arguments)),  # litellm changes its arguments in place.
                    api_key=endpoint.key,
                    max_retries=0,
                    timeout=httpx.Timeout(timeout + 5, connect=_CONNECT_SECONDS),
                    logger_fn=observe,
                )
                if streamed:
                    response = await _read_stream(response)
        except TimeoutError:
            raise Fault(FaultKind.TIMEOUT, f"no answer in {timeout:g} s") from None
        except Exception as error:
            response, failure = None, error
    seconds = time.monotonic() - started
    body = await asyncio.to_thread(read_body, wire.text) if streamed else read_body(wire.text)
    if streamed or failure:
        response = _from_body(body, wire) or response
    if failure and not response:
        raise classify(failure, wire, seconds, endpoint)
    if fault := reported_fault(body, endpoint):
        raise fault
    if not (response and response.choices):
        raise Fault(FaultKind.TRANSIENT, "the response holds no reply")
    message = response.choices[0].message
    answered = message.content or message.tool_calls or getattr(message, "refusal", None)
    if fault := broken_off(body, bool(answered), streamed):
        raise fault
    if originals.untranslated and originals.passed_through:
        request |= {k: v for k, v in originals.untranslated.fields.items() if v is not None}
    sent = _parameters(request or arguments, endpoint)
    return Exchange(response, body, sent, seconds, None, *originals.of_response(wire.text))


def failed_exchange(
    fault: Fault, endpoint: Endpoint, arguments: Mapping[str, Any], seconds: float
) -> Exchange:
    reason = "length" if fault.kind is FaultKind.REPETITION else "stop"
    choice = {"message": {"role": "assistant", "content": ""}, "finish_reason": reason}
    response = litellm.ModelResponse(choices=[choice])
    return Exchange(response, {}, _parameters(arguments, endpoint), seconds, fault.kind)


async def _read_stream(stream: Any) -> Any:
    """None if the stream had no proper end, or is left to `_from_body`."""
    try:
        if isinstance(stream.completion_stream, openai.AsyncStream):
            # litellm's work on each chunk would cost most of the call's CPU time.
            async for _ in stream.completion_stream:
                pass
            return None
        chunks = [chunk async for chunk in stream]
    finally:
        await stream.aclose()
    if not (stream.received_finish_reason or stream.intermittent_finish_reason):
        return None
    return await asyncio.to_thread(litellm.stream_chunk_builder, chunks)


def _from_body(body: Mapping[str, Any], wire: Wire) -> Any:
    """A response in OpenAI's form, read as litellm reads a plain one. None for any other.

    From a stream litellm would lose refusals and reasoning details, and guess at the usage.
    """
    choice = first_choice(body)
    if wire.status != 200 or "message" not in choice:
        return None
    choice = {**choice, "message": with_plain_content(table(choice["message"]))}
    with suppress(Exception):
        return litellm.utils.convert_to_model_response_object(  # type: ignore[attr-defined]
            json.loads(json.dumps({**body, "object": "chat.completion", "choices": [choice]})),
            litellm.ModelResponse(),
        )
    return None


def _parameters(request: Mapping[str, Any], endpoint: Endpoint) -> Mapping[str, object]:
    def scrubbed(value: object) -> object:
        if isinstance(value, Mapping):
            return {name: scrubbed(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [scrubbed(item) for item in value]
        is_plain = value is None or isinstance(value, int | float)
        return value if is_plain else endpoint.scrub(str(value))

    left_out = (
        *_CONVERSATION,
        UNTRANSLATED,
        "extra_body",
        "extra_headers",
        "api_base",
        "stream_options",
    )
    fields = {**request, **(request.get("extra_body") or {})}
    return {name: scrubbed(value) for name, value in fields.items() if name not in left_out}
