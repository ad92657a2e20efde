"""Whose fault a failed call is. The first rule that fits decides."""

import re
from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto


class FaultKind(Enum):
    # The provider's: the call is made again.
    TRANSIENT = auto()
    RATE_LIMIT = auto()
    TIMEOUT = auto()
    CUT_WHILE_SILENT = auto()
    NEEDS_STREAMING = auto()
    # The account's or a setting's: the run stops.
    BAD_KEY = auto()
    UNKNOWN_MODEL = auto()
    NO_QUOTA = auto()
    LIMIT_TOO_HIGH = auto()
    BAD_SETTING = auto()
    # One request's: its trial is an error.
    FILTERED = auto()
    REFUSED = auto()
    # The model's: it uses up the attempt, since asking again would be a free sample.
    CONTEXT_OVERFLOW = auto()
    REPETITION = auto()
    BAD_TOOL_CALL = auto()


_ANY, _CLIENT = range(1000), range(400, 500)


@dataclass(frozen=True)
class Rule:
    kind: FaultKind
    source: str
    """Where the behaviour is documented or was reported."""
    words: str = ""
    """A pattern for the error's text, in lower case."""
    statuses: Container[int] = _ANY
    names_a_wait: bool = False
    """Fits only if the provider says when to try again."""

    def fits(self, status: int, text: str, wait: float) -> bool:
        return (
            status in self.statuses
            and (wait > 0 or not self.names_a_wait)
            and re.search(self.words, text) is not None
        )


_HTTP = "RFC 9110, section 15"
_LITELLM = "litellm's exception mapping"
_K = FaultKind

# A status is often a guess of the provider's or of litellm's, so words come before statuses.
RULES = (
    Rule(_K.REPETITION, "ollama/ollama#18374", r"repeat limit|repetition (was )?detected"),
    Rule(_K.BAD_TOOL_CALL, "ollama/ollama#17638", r"error parsing tool call"),
    Rule(_K.BAD_TOOL_CALL, "groq/groq-typescript#28", r"tool_use_failed"),
    Rule(_K.BAD_TOOL_CALL, "llama.cpp's source", r"failed to parse input at pos"),
    # A setting, which comes with status 500.
    Rule(_K.REFUSED, "llama.cpp's source", r"requires --jinja"),
    # Parallel requests filled a context that they share. This prompt may well fit.
    Rule(
        _K.RATE_LIMIT,
        "lmstudio-ai/lmstudio-bug-tracker#1757",
        r"context size has been exceeded",
    ),
    # Alibaba gives its limit for a minute the words of OpenAI's used-up quota.
    Rule(
        _K.RATE_LIMIT,
        "can1357/oh-my-pi#8496",
        r"error-code#(token|rate)-limit|throttling\.|allocated quota exceeded",
        (429,),
    ),
    # Gemini names a short wait even when the day's quota is gone.
    Rule(_K.NO_QUOTA, "diegosouzapw/OmniRoute#9504", r"perdayper|models-per-day", (429,)),
    # Credit that calls in flight hold comes back.
    Rule(_K.RATE_LIMIT, "macanderson/stella#4380", r"in.flight", (402,)),
    Rule(_K.RATE_LIMIT, "macanderson/stella#4380", "", (402, 429), names_a_wait=True),
    Rule(
        _K.NO_QUOTA,
        "anthropics/claude-code#2127",
        r"api usage limits|spend(ing)? (cap|limit)|key limit exceeded|budget has been exceeded",
    ),
    Rule(
        _K.NO_QUOTA,
        _LITELLM,
        r"insufficient[_ ](quota|balance|credit|funds)|current quota|credit balance"
        r"|billing.hard.limit",
    ),
    Rule(_K.NO_QUOTA, _HTTP, "", (402,)),
    Rule(_K.RATE_LIMIT, "RFC 6585, section 4", "", (429,)),
    Rule(_K.FILTERED, "openrouter.ai/docs/errors", r"was flagged|requires moderation", _CLIENT),
    Rule(
        _K.FILTERED,
        _LITELLM,
        r"content.?(policy|filter|management policy)|data_?inspection_?failed|content exists risk",
        _CLIENT,
    ),
    Rule(
        _K.NEEDS_STREAMING,
        "langchain4j/langchain4j#3974",
        r"non.?stream|only supports? stream|stream\w*\W+(mode )?(is required|only)"
        r"|stream\W+.{0,30}(must|to) be (set to )?\W?true|(enable|set|use) (the )?\W?stream\b",
        _CLIENT,
    ),
    Rule(_K.BAD_KEY, _HTTP, "", (401, 403)),
    Rule(
        _K.BAD_KEY,
        _LITELLM,
        r"invalid.api.key|api.key.(not valid|invalid)|api_key client option|missing credentials"
        r"|default credentials were not found|unable to locate credentials",
    ),
    Rule(
        _K.CONTEXT_OVERFLOW,
        "Gitlawb/openclaude#353",
        r"context.(length|window|size|limit)|prompt is too long|input.{0,40}exceeds the maximum",
        _CLIENT,
    ),
    Rule(_K.CONTEXT_OVERFLOW, _LITELLM, r"contextwindowexceeded"),
    Rule(_K.UNKNOWN_MODEL, _HTTP, "", (404,)),
    Rule(
        _K.UNKNOWN_MODEL,
        _LITELLM,
        r"model_not_found|(invalid|unknown|not a valid) model|model\b.{0,80} (not found|not exist)",
    ),
    Rule(_K.CUT_WHILE_SILENT, "PrimeIntellect-ai/verifiers#2566", "", (504, 524)),
    Rule(_K.TIMEOUT, _HTTP, "", (408,)),
    Rule(_K.TRANSIENT, _HTTP, "", (409, 425, 499)),
    Rule(_K.REFUSED, _HTTP, "", _CLIENT),
    # Also a blank or cut body with status 200.
    Rule(_K.TRANSIENT, "api-docs.deepseek.com/quick_start/rate_limit"),
)

BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
"""Finish reasons with which a provider reports its own failure under status 200. So does a
missing one, if there is no answer (openrouter.ai/docs/guides/features/zero-completion-insurance),
and Ollama's `done: false` (ollama/ollama#17836)."""
