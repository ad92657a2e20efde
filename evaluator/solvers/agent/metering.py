"""Counts one attempt's model calls, and holds them to the agent's limits."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol

from evaluator.attempt import ModelRole, Usage
from evaluator.errors import SolverError
from evaluator.solvers.agent.memory import ReplyMemory
from evaluator.solvers.agent.steps import StepLog
from evaluator.spec import AgentOptions

_PRICES = "input_cost_per_token and output_cost_per_token in `model.params_json`"


@dataclass(frozen=True)
class ModelAnswer:
    completion: dict[str, Any]
    """As OpenAI's API would give it."""
    usage: Usage
    sent: Mapping[str, object]
    original: object = None
    untranslated: dict[str, Any] | None = None
    """Both as in `Exchange`."""


class Model(Protocol):
    """Spares an agent that has no model the import of litellm."""

    name: str
    route: tuple[str, str]
    """The provider and its name for the model, which litellm's translations go by."""

    async def server_conditions(self) -> dict[str, str]: ...

    async def answer(self, fields: Mapping[str, Any]) -> ModelAnswer | None:
        """None if the messages overflow the context. Raises `SolverError`."""
        ...


class UsageMeter:
    """Limits are checked before a call, so the agent can act on every reply that was paid for."""

    def __init__(self, limits: AgentOptions) -> None:
        self.over = asyncio.Event()
        """The agent must be stopped, for `limit`, `fault` or `refusal`."""
        self.limit = ""
        self.fault: Exception | None = None
        self.refusal = ""
        """Of a request that the agent needed."""
        self.refused_probe = ""
        self.overflowed = False
        """The last call did not fit the model's context."""
        self.log = StepLog()
        self.sent: Mapping[str, object] = {}
        self.lost_seconds = 0.0
        """Spent on the provider's faults, which the agent is not charged for."""
        self._limits = limits
        self._replies: dict[Model, ReplyMemory] = defaultdict(ReplyMemory)
        self._steps = 0
        self._used: list[Usage] = []
        self._calls: set[asyncio.Task[ModelAnswer | None]] = set()
        self._lost_until = 0.0
        # Calls side by side would each pass the check before any of them was counted.
        self._turn: AbstractAsyncContextManager[object] = (
            asyncio.Lock() if limits.max_tokens or limits.max_cost else nullcontext()
        )

    async def call(
        self, model: Model, fields: Mapping[str, Any], role: ModelRole | None
    ) -> ModelAnswer | None:
        """Never returns once the agent is to be stopped: an error would only make it try again."""
        self.log.read_results(fields["messages"])
        fields = {**fields, "messages": self._replies[model].recalled(fields["messages"])}
        task = asyncio.create_task(self._call(model, fields, role))
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)
        answer = await asyncio.shield(task)
        if answer is None and self.over.is_set():
            await asyncio.Future()
        return answer

    async def settle(self) -> None:
        """Waits for the calls now under way, since one of them may yet prove to be a fault."""
        if self._calls and not self.fault:
            await asyncio.wait(self._calls)

    def stop(self, limit: str = "") -> None:
        """No call starts after this."""
        if not self.over.is_set():
            self.limit = limit
            self.over.set()

    def refuse(self, reason: str, final: bool) -> None:
        """After a `final` refusal the attempt measures nothing, so no more is spent on it."""
        if not final:
            self.refused_probe = reason
        elif not self.over.is_set():
            self.refusal = reason
            self.stop()

    def abandon(self) -> None:
        self.stop()
        for task in self._calls:
            task.cancel()

    def usage(self, seconds: float) -> Usage:
        return Usage(
            prompt_tokens=self._total("prompt_tokens"),
            completion_tokens=self._total("completion_tokens"),
            reasoning_tokens=self._total("reasoning_tokens") if self._used else None,
            cached_tokens=self._total("cached_tokens") if self._used else None,
            cost=self._total("cost"),
            seconds=seconds,
            steps=len(self.log.steps),
        )

    async def _call(
        self, model: Model, fields: Mapping[str, Any], role: ModelRole | None
    ) -> ModelAnswer | None:
        try:
            async with self._turn:
                if limit := self._reached():
                    self.stop(limit)
                if self.over.is_set():
                    return None
                self._steps += 1
                started = time.monotonic()
                if answer := await model.answer(fields):
                    self._count(answer, started, role)
                said = answer.completion["choices"][0]["message"] if answer else {}
                self.log.add(fields["messages"], said, answer.usage if answer else Usage(), role)
                self._replies[model].add(said, answer and answer.original)
                self.overflowed = answer is None
                return answer
        except Exception as error:
            self.fault = self.fault or error
            self.abandon()
            return None

    def _count(self, answer: ModelAnswer, started: float, role: ModelRole | None) -> None:
        self._used.append(answer.usage)
        if role is not ModelRole.EDITOR:
            self.sent = answer.sent
        # Calls that wait side by side lose the same time only once.
        recovered = time.monotonic() - (answer.usage.seconds or 0)
        self.lost_seconds += max(0.0, recovered - max(started, self._lost_until))
        self._lost_until = max(self._lost_until, recovered)

    def _reached(self) -> str:
        limits = self._limits
        if self._steps >= limits.max_steps:
            return f"its limit of {limits.max_steps} steps: raise `agent.max_steps`"
        if limits.max_tokens:
            if (prompt := self._total("prompt_tokens")) is None:
                raise _unkept(
                    "counts no tokens, so `agent.max_tokens` cannot be kept: leave it out"
                )
            if prompt + self._total("completion_tokens") >= limits.max_tokens:
                return f"its limit of {limits.max_tokens} tokens: raise `agent.max_tokens`"
        if limits.max_cost:
            if (cost := self._total("cost")) is None:
                raise _unkept(
                    f"has no known price, so `agent.max_cost` cannot be kept: give {_PRICES}"
                )
            if cost >= limits.max_cost:
                return f"its limit of ${limits.max_cost:g}: raise `agent.max_cost`"
        return ""

    def _total(self, name: str) -> Any:
        values = [getattr(usage, name) for usage in self._used]
        return None if None in values else sum(values)


def _unkept(why: str) -> SolverError:
    return SolverError(f"the model {why}", fatal=True)
