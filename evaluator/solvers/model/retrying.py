"""Tries a call again while that can help, and stops waiting for a provider that is down."""

import asyncio
import math
import os
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import TypeVar

from evaluator import metrics
from evaluator.errors import InputError, SolverError
from evaluator.solvers.model.errors import Fault
from evaluator.solvers.model.fault_rules import FaultKind

T = TypeVar("T")

_TRIES = 12
_TRIES_FOR_A_TIMEOUT = 3
_MOST_SECONDS_FAILING = 1800
_LONGEST_RETRY_AFTER = 600
_SLOW_FAILURE_SECONDS = 10
_PAUSE_SECONDS = 60
_FATAL = {
    FaultKind.BAD_KEY: "refused the key ({}): set a valid one (see `model.api_key_env`)",
    FaultKind.UNKNOWN_MODEL: "was not found ({}): check `model.model` and `model.api_base`",
    FaultKind.NO_QUOTA: "has no quota left ({}): add credit, raise the spending limit "
    "or wait, then resume the run",
    FaultKind.LIMIT_TOO_HIGH: "has no room for the prompt beside the token limit ({}): "
    "start a run with a lower `model.max_tokens`",
    FaultKind.BAD_SETTING: "refuses even the shortest prompt with these settings ({}): "
    "start a run with a lower `model.max_tokens`, or without the option that it names",
}
_OF_THE_OPTIONS = (FaultKind.LIMIT_TOO_HIGH, FaultKind.BAD_SETTING)
_FIXES = {
    FaultKind.TRANSIENT: "check that the provider is up, then resume the run",
    FaultKind.CUT_WHILE_SILENT: "check the provider and any gateway, then resume the run",
    FaultKind.RATE_LIMIT: "resume the run later, or lower `pace.concurrency`",
    FaultKind.TIMEOUT: "check the provider, or raise `model.request_timeout`",
}


class Retrier:
    """Shared by all of a solver's calls, so that each learns from the others."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._unit = _backoff_unit()
        self.replies = 0
        self._given_up = 0
        """Calls that failed for good since the last reply."""
        self._paused_until = 0.0
        self._last_error = ""

    async def call(self, send: Callable[[], Awaitable[T]]) -> T:
        """Raises `SolverError`."""
        if self._given_up and time.monotonic() < self._paused_until:
            raise SolverError(self._last_error)
        used, failing, first_seen = 0, 0.0, self.replies
        seen = first_seen
        for tried in count():
            started = time.monotonic()
            try:
                result = await send()
                break
            except Fault as error:
                fault = error
            metrics.PROVIDER_FAULTS.labels(fault.kind.name.lower()).inc()
            self._raise_if_final(fault)
            took = time.monotonic() - started
            failing += took
            # A provider that answers our other calls is only asking this one to wait its turn.
            if fault.kind is not FaultKind.RATE_LIMIT or seen == self.replies:
                used += _TRIES_FOR_A_TIMEOUT if fault.kind is FaultKind.TIMEOUT else 1
            seen = self.replies
            if self._given_up or used >= _TRIES or (tried and failing > _MOST_SECONDS_FAILING):
                raise self._give_up(fault, took, alone=first_seen != self.replies)
            longest = 60 if fault.kind is FaultKind.RATE_LIMIT else 8
            backoff = self._unit * min(2 ** min(tried, 9) / 2, longest) * random.uniform(0.5, 1)
            await asyncio.sleep(fault.retry_after + backoff)
        self.replies += 1
        self._given_up = 0
        return result

    def _raise_if_final(self, fault: Fault) -> None:
        if fault.kind in _FATAL:
            error = SolverError(f"{self._model} {_FATAL[fault.kind].format(fault)}", fatal=True)
            raise error.as_permanent() if fault.kind in _OF_THE_OPTIONS else error
        if fault.kind not in _FIXES:
            # Before any reply the options are the likely cause, and every trial has the same.
            raise SolverError(
                f"{self._model} refused the request ({fault}): check the model's options",
                fatal=fault.kind is not FaultKind.FILTERED and not self.replies,
            )
        if fault.retry_after > _LONGEST_RETRY_AFTER:
            wait = f"asks us to wait {fault.retry_after:.0f} s ({fault})"
            raise SolverError(f"{self._model} {wait}: resume the run after that", fatal=True)

    def _give_up(self, fault: Fault, took: float, alone: bool) -> SolverError:
        self._last_error = f"{self._model} gave no reply ({fault}): {_FIXES[fault.kind]}"
        if not alone:
            self._given_up += 1
        # Later calls get one try each. Where even that is slow, they get none for a while.
        if self._given_up >= 3 and (
            fault.kind is FaultKind.TIMEOUT or took > _SLOW_FAILURE_SECONDS
        ):
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
        return SolverError(self._last_error)


def _backoff_unit() -> float:
    with suppress(ValueError):
        if 0 <= (seconds := float(os.environ.get("EVALUATOR_RETRY_SECONDS") or 1)) < math.inf:
            return seconds
    raise InputError("EVALUATOR_RETRY_SECONDS must be a number of seconds, such as 0.5")
