"""Finds out, by asking again in other ways, whether a refusal is about a setting or the prompt.

Providers word the two alike, and only a prompt that is too long is the model's failure.
"""

import asyncio
import json
import re
from collections.abc import Mapping
from typing import Any

from evaluator.solvers.model.errors import Fault
from evaluator.solvers.model.fault_rules import FaultKind
from evaluator.solvers.model.request import Exchange
from evaluator.solvers.model.streaming import Sender
from evaluator.solvers.originals import UNTRANSLATED

Arguments = Mapping[str, Any]

_REFUSALS = (FaultKind.REFUSED, FaultKind.CONTEXT_OVERFLOW)
MODELS_OWN = (FaultKind.REPETITION, FaultKind.BAD_TOOL_CALL)
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "n_predict", "num_predict")
_NAMES_THE_LIMIT = re.compile(
    r"(?i)max\w*tokens|n(um)?_predict|in the (completion|output)|(completion|output) tokens"
)
_PROMPT = ("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format")
_ADDRESS = ("model", "api_base", "api_version", "extra_headers", "num_ctx")
_SHORTEST_PROMPT = {"messages": [{"role": "user", "content": "Reply with OK."}]}
_SMALL_LIMIT = {"max_tokens": 16}
_CHARACTERS_A_TOKEN = 4


def limit_in(arguments: Arguments) -> int | None:
    fields = {**arguments, **arguments.get("extra_body", {})}
    limits = (fields.get(name) for name in _LIMIT_FIELDS)
    return next((limit for limit in limits if isinstance(limit, int) and limit > 0), None)


def sets_a_limit(arguments: Arguments) -> bool:
    """Even if it is one that means "none", such as -1."""
    return any(name in {*arguments, *arguments.get("extra_body", {})} for name in _LIMIT_FIELDS)


def may_be_about_the_limit(fault: Fault, limit: int) -> bool:
    return _overflows(fault) or (fault.kind is FaultKind.REFUSED and _names(fault, limit))


class SettingsCheck:
    """Shared by all of a solver's calls, so that no setting is tried twice."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._refusals: dict[str, Fault | None] = {}
        """What each set of settings met with, beside a prompt that fits."""
        self._probing = asyncio.Lock()

    async def send(self, arguments: Arguments) -> Exchange:
        """Raises `Fault`."""
        exchange = await self._sender.send(arguments)
        self._refusals[_key(arguments)] = None
        return exchange

    async def require_innocent(self, arguments: Arguments, fault: Fault) -> None:
        """Raises a `Fault` that stops the run if the settings are why the call was refused."""
        bare = {name: arguments[name] for name in _ADDRESS if name in arguments} | _SMALL_LIMIT
        limit = limit_in(arguments)
        if refusal := await self._refusal_of(arguments):
            if (control := await self._refusal_of(bare)) is None or not _overflows(control):
                raise Fault(FaultKind.BAD_SETTING, str(refusal))
            # It calls everything too long, which leaves only its words to go by.
            if limit and _outweighs_prompt(refusal, limit):
                raise Fault(FaultKind.LIMIT_TOO_HIGH, str(refusal))
        elif _overflows(fault) and limit and _is_short_opening(arguments, limit):
            prompt = {name: arguments[name] for name in _PROMPT if name in arguments}
            if await self._try(bare | prompt) is None:
                raise Fault(FaultKind.LIMIT_TOO_HIGH, str(fault))

    async def _refusal_of(self, arguments: Arguments) -> Fault | None:
        async with self._probing:
            if (key := _key(arguments)) not in self._refusals:
                self._refusals[key] = await self._try(_settings(arguments) | _SHORTEST_PROMPT)
            return self._refusals[key]

    async def _try(self, arguments: Arguments) -> Fault | None:
        """The refusal, if any. A fault that says nothing of the request is raised."""
        try:
            await self._sender.send(arguments)
        except Fault as fault:
            if fault.kind in _REFUSALS:
                return fault
            if fault.kind not in MODELS_OWN:
                raise
        return None


def _settings(arguments: Arguments) -> dict[str, Any]:
    return {
        name: value for name, value in arguments.items() if name not in (*_PROMPT, UNTRANSLATED)
    }


def _key(arguments: Arguments) -> str:
    # Agents give each conversation a cache key of its own.
    return json.dumps(_settings(arguments) | {"prompt_cache_key": None}, sort_keys=True)


def _overflows(fault: Fault) -> bool:
    return fault.kind is FaultKind.CONTEXT_OVERFLOW


def _is_short_opening(arguments: Arguments, limit: int) -> bool:
    """A first prompt that takes less room than the limit is less to blame than the limit."""
    if any(message.get("role") == "assistant" for message in arguments["messages"]):
        return False
    prompt = json.dumps([arguments.get(name) for name in _PROMPT], ensure_ascii=False)
    return len(prompt) / _CHARACTERS_A_TOKEN < limit


def _outweighs_prompt(refusal: Fault, limit: int) -> bool:
    """The limit is above some size that the refusal gives, or above half of the largest."""
    sizes = {limit, *_numbers_in(refusal)}
    return _names(refusal, limit) and (min(sizes) < limit or max(sizes) < 2 * limit)


def _names(fault: Fault, limit: int) -> bool:
    return bool(_NAMES_THE_LIMIT.search(str(fault))) or limit in _numbers_in(fault)


def _numbers_in(fault: Fault) -> set[int]:
    found = re.findall(r"\b\d{3,9}\b", re.sub(r"(?<=\d),(?=\d{3})", "", str(fault)))
    return set(map(int, found))
