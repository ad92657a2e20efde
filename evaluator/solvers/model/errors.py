"""Turns a failed call, or a response that was broken off, into a `Fault`."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from evaluator.solvers.model.body import first_choice, read_body, table
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.fault_rules import BROKEN_OFF, RULES, FaultKind
from evaluator.solvers.model.wire import Wire

# Load balancers commonly close a connection that has been idle for a minute.
_IDLE_SECONDS = 55
_MOST_CHARACTERS = 20_000
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Fault(Exception):
    """Its text is one line and holds no key."""

    def __init__(self, kind: FaultKind, detail: str, retry_after: float = 0) -> None:
        super().__init__(detail)
        self.kind = kind
        self.retry_after = retry_after


def classify(error: Exception, wire: Wire, seconds: float, endpoint: Endpoint) -> Fault:
    body = read_body(wire.text)
    if wire.status and wire.status < 300:
        # litellm's message may quote the model's reply, which no rule must be held against.
        return reported_fault(body, endpoint) or Fault(
            FaultKind.TRANSIENT, "the response is cut off or is no reply"
        )
    status = wire.status or getattr(error, "status_code", None) or 500
    if not wire.status and status >= 500 and seconds >= _IDLE_SECONDS:
        status = 504
    detail = _message(body) or str(error)
    text = f"{type(error).__name__} {error} {wire.text}"
    return _fault(status, text, endpoint.scrub(detail), _retry_after(error))


def reported_fault(body: Mapping[str, Any], endpoint: Endpoint) -> Fault | None:
    """An error within a response whose status, 200, was sent before things went wrong."""
    if not (error := body.get("error") or first_choice(body).get("error")):
        return None
    code, text = str(table(error).get("code")), json.dumps(error)
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else 500
    if status == 500 and "invalid_request_error" in text:
        status = 400
    return _fault(status, text, endpoint.scrub(_message({"error": error}) or text), 0)


def broken_off(body: Mapping[str, Any], has_answer: bool, streamed: bool) -> Fault | None:
    """litellm calls each of these a complete reply."""
    choice = first_choice(body)
    for reason in (choice.get("finish_reason"), choice.get("native_finish_reason")):
        if reason in BROKEN_OFF:
            return Fault(FaultKind.TRANSIENT, f"the provider broke the reply off: {reason}")
    if choice:
        unended = not choice.get("finish_reason")
    elif candidates := body.get("candidates"):
        unended = not streamed and not table(candidates[0]).get("finishReason")
    else:
        unended = "stop_reason" in body and not body["stop_reason"]
    # Some servers never give a reason. A stream of theirs is whole if its token counts came.
    seems_whole = has_answer and (not streamed or table(body.get("usage")).get("completion_tokens"))
    if body.get("done") is False or (unended and not seems_whole):
        return Fault(FaultKind.TRANSIENT, "the provider broke the reply off")
    return None


def _fault(status: int, text: str, detail: str, retry_after: float) -> Fault:
    text = text[:_MOST_CHARACTERS].lower()
    wait = retry_after or _wait_named_in(text)
    kind = next(rule.kind for rule in RULES if rule.fits(status, text, wait))
    return Fault(kind, _one_line(detail), wait)


def _message(body: Mapping[str, Any]) -> str:
    error = body.get("error") or body
    message = error if isinstance(error, str) else table(error).get("message")
    # OpenRouter's own message only says that the provider behind it failed.
    upstream = table(table(error).get("metadata")).get("raw")
    return ": ".join(part for part in (message, upstream) if part and isinstance(part, str))


def _one_line(text: str) -> str:
    text = text.partition("Traceback (most recent call last)")[0]
    text = re.sub(r"^((litellm\.)?\w+(Error|Exception|Timeout)( -|:) +)+", "", text)
    return " ".join("".join(c if c.isprintable() else " " for c in text[:400]).split()).rstrip(".")


def _wait_named_in(text: str) -> float:
    """Such as Google's `"retryDelay": "65s"`, or "try again in 7m12.5s"."""
    part = r"(\d{1,9}(?:\.\d+)?)(ms|s|m|h)"
    found = re.search(rf"(?:retrydelay\W+|(?:retry|try again) in )((?:{part})+)\b", text)
    return sum(float(n) * _UNITS[unit] for n, unit in re.findall(part, found[1])) if found else 0


def _retry_after(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    value = next((v for name, v in headers.items() if name.lower() == "retry-after"), "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
