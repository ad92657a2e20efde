"""One request to a provider, with what really went out and came back."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.errors import Fault, FaultKind, classify
from evaluator.solvers.model.litellm_setup import litellm

_CONNECT_SECONDS = 20
_CONVERSATION = ("messages", "system", "system_instruction", "contents", "prompt", "input")
# Some providers report their own failure as a reply, which litellm then calls complete.
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")


@dataclass(frozen=True)
class Exchange:
    response: Any
    """litellm's `ModelResponse`, with at least one choice."""
    body: Mapping[str, Any]
    """The provider's own JSON, where litellm shows it."""
    sent: Mapping[str, object]
    seconds: float


async def send(endpoint: Endpoint, arguments: Mapping[str, Any], timeout: float) -> Exchange:
    """Raises `Fault`."""
    seen: dict[str, Any] = {}

    def observe(call: Mapping[str, Any]) -> None:
        if request := (call.get("additional_args") or {}).get("complete_input_dict"):
            seen["request"] = request
        seen["body"] = call.get("original_response")

    started = time.monotonic()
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
    except TimeoutError:
        raise Fault(FaultKind.TIMEOUT, f"no answer in {timeout:g} s") from None
    except Exception as error:
        raise classify(error, endpoint) from None
    seconds = time.monotonic() - started
    if not response.choices:
        raise Fault(FaultKind.TRANSIENT, "the response holds no reply")
    details = getattr(response.choices[0], "provider_specific_fields", None) or {}
    if (reason := details.get("native_finish_reason")) in _BROKEN_OFF:
        raise Fault(FaultKind.TRANSIENT, f"the provider broke the reply off: {reason}")
    sent = _parameters(_as_object(seen.get("request")) or arguments, endpoint)
    return Exchange(response, _as_object(seen.get("body")), sent, seconds)


def _as_object(value: object) -> Mapping[str, Any]:
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    return value if isinstance(value, Mapping) else {}


def _parameters(request: Mapping[str, Any], endpoint: Endpoint) -> Mapping[str, object]:
    def scrubbed(value: object) -> object:
        if isinstance(value, Mapping):
            return {name: scrubbed(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [scrubbed(item) for item in value]
        is_plain = value is None or isinstance(value, int | float)
        return value if is_plain else endpoint.scrub(str(value))

    left_out = (*_CONVERSATION, "extra_body", "extra_headers", "api_base")
    fields = {**request, **(request.get("extra_body") or {})}
    return {name: scrubbed(value) for name, value in fields.items() if name not in left_out}
