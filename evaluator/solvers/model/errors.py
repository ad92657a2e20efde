"""Tells from a failed call whose fault it was, and whether trying again can help."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.litellm_setup import litellm


class FaultKind(Enum):
    TRANSIENT = auto()
    RATE_LIMIT = auto()
    TIMEOUT = auto()
    BAD_KEY = auto()
    UNKNOWN_MODEL = auto()
    NO_QUOTA = auto()
    CONTEXT_OVERFLOW = auto()
    FILTERED = auto()
    REFUSED = auto()


class Fault(Exception):
    """Its text is one line and holds no key."""

    def __init__(self, kind: FaultKind, detail: str, retry_after: float = 0) -> None:
        super().__init__(detail)
        self.kind = kind
        self.retry_after = retry_after


# litellm's classes and status codes are often a guess, so the provider's words come first.
_NO_QUOTA = r"insufficient[_ ](quota|balance|credit|funds)|credit balance|billing.hard.limit"
_BAD_KEY = r"invalid.api.key|api.key.(not valid|invalid)|api_key client option|missing credentials"
_UNKNOWN_MODEL = (
    r"model_not_found|(invalid|unknown|not a valid) model|model\b.{0,80} (not found|not exist)"
)
_OVERFLOW = r"context.(length|window|size)|prompt is too long|input.{0,40}exceeds the maximum"


def classify(error: Exception, endpoint: Endpoint) -> Fault:
    status = getattr(error, "status_code", None) or 500
    text = f"{error} {getattr(error, 'body', '')}".lower()
    wait = _retry_after(error)
    # Gemini also says "quota" of its limits for each minute.
    spent = "current quota" in text and not wait and not re.search("retry.?(in|delay)", text)
    if status == 402 or spent or re.search(_NO_QUOTA, text):
        kind = FaultKind.NO_QUOTA
    elif status == 429:
        kind = FaultKind.RATE_LIMIT
    elif isinstance(error, litellm.exceptions.ContentPolicyViolationError):
        kind = FaultKind.FILTERED
    elif status in (401, 403) or re.search(_BAD_KEY, text):
        kind = FaultKind.BAD_KEY
    elif isinstance(error, litellm.exceptions.ContextWindowExceededError) or (
        status < 500 and re.search(_OVERFLOW, text)
    ):
        kind = FaultKind.CONTEXT_OVERFLOW
    elif status == 404 or re.search(_UNKNOWN_MODEL, text):
        kind = FaultKind.UNKNOWN_MODEL
    elif isinstance(error, litellm.exceptions.Timeout):
        kind = FaultKind.TIMEOUT
    else:
        kind = (
            FaultKind.TRANSIENT if status >= 500 or status in (408, 409, 425) else FaultKind.REFUSED
        )
    return Fault(kind, _one_line(endpoint.scrub(str(error))), wait)


def _one_line(text: str) -> str:
    text = text.partition("Traceback (most recent call last)")[0]
    text = re.sub(r"^((litellm\.)?\w+(Error|Exception|Timeout)( -|:) +)+", "", text)
    return " ".join("".join(c if c.isprintable() else " " for c in text[:400]).split()).rstrip(".")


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
