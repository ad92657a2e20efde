"""Holds a run's model calls to its concurrency and its budget."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from evaluator import metrics
from evaluator.analysis.results import AttemptRecord
from evaluator.attempt import Attempt, Reply, Usage
from evaluator.runs.hints import HintCounter
from evaluator.solvers import Answer, Solver, SolverRequest
from evaluator.solvers.locality import server_slots
from evaluator.solvers.solver import PartialAnswerError
from evaluator.spec import DEFAULT_CONCURRENCY, RunSpec
from evaluator.store import State, Stop, StopCause


class CallSlots:
    """Runs of one model, in several edit formats say, keep to one limit together."""

    def __init__(self) -> None:
        self._shared: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    def of(self, spec: RunSpec, conditions: Mapping[str, str]) -> tuple[int, asyncio.Semaphore]:
        """The number of calls at once, and what holds the run to it."""
        model, base = spec.model.model, spec.model.api_base
        # A call that waited in the server's queue would look slow, and could time out.
        limits = [DEFAULT_CONCURRENCY, server_slots(model, base, conditions)]
        if editor := spec.editor_model:
            own = {"server.slots": conditions.get("server.editor.slots", "")}
            limits.append(server_slots(editor.model, editor.api_base, own))
        count = spec.pace.concurrency or min(filter(None, limits))
        return count, self._shared.setdefault((model, base, count), asyncio.Semaphore(count))


class Halted(Exception):
    """The run is stopping, so this trial stays unfinished."""


class CallLimiter(Solver):
    """A solver that counts its cost, and admits no call once the run has a reason to stop."""

    def __init__(self, solver: Solver, max_cost: float | None, spent: float) -> None:
        self.stop: Stop | None = None
        self.calls_in_flight = 0
        self._solver = solver
        self._hints = HintCounter()
        self._max_cost = max_cost
        self._spent = spent
        self._unpriced = False

    @asynccontextmanager
    async def admit(self, slots: asyncio.Semaphore) -> AsyncIterator[None]:
        """A call is in flight until its reply is stored, which bounds what a kill can lose."""
        async with AsyncExitStack() as held:
            with metrics.MODEL_CALLS_WAITING.track_inprogress():
                await held.enter_async_context(slots)
            self.stop = self.stop or self._over_budget()
            if self.stop:
                raise Halted
            self.calls_in_flight += 1
            try:
                with metrics.MODEL_CALLS_IN_FLIGHT.track_inprogress():
                    yield
            finally:
                self.calls_in_flight -= 1

    async def answer(self, request: SolverRequest) -> Answer:
        try:
            answer = await self._solver.answer(request)
        except PartialAnswerError as error:
            self._count(request, error.answer.reply)
            raise
        self._count(request, answer.reply)
        return answer

    def _count(self, request: SolverRequest, reply: Reply) -> None:
        if not reply.unfinished:
            self._hints.count(reply)
        # A reply of several steps comes again with each, and with the usage of them all.
        counted = request.begun.reply.usage if request.begun else Usage()
        self._spent += _added(reply.usage.cost, counted.cost)
        _observe(reply.usage, counted)
        self._unpriced |= AttemptRecord.of(Attempt(0, 0, (), reply)).unpriced

    def _over_budget(self) -> Stop | None:
        if self._max_cost is None:
            return None
        if self._spent >= self._max_cost:
            reason = budget_message(self._spent, self._max_cost)
        elif self._unpriced:
            reason = (
                "The model's price is not known, so `pace.max_cost` cannot be kept. "
                "Resume with `pace.max_cost` inf, or start anew with input_cost_per_token and "
                "output_cost_per_token in `model.params_json`, and for an editor in "
                "`editor.params_json`."
            )
        else:
            return None
        return Stop(State.INTERRUPTED, StopCause.MAX_COST, reason)


def _added(now: float | None, before: float | None) -> float:
    return max(0, (now or 0) - (before or 0))


def _observe(usage: Usage, counted: Usage) -> None:
    metrics.COST.inc(_added(usage.cost, counted.cost))
    metrics.TOKENS.labels("prompt").inc(_added(usage.prompt_tokens, counted.prompt_tokens))
    metrics.TOKENS.labels("completion").inc(
        _added(usage.completion_tokens, counted.completion_tokens)
    )
    if usage.seconds is not None:
        metrics.MODEL_SECONDS.observe(_added(usage.seconds, counted.seconds))


def budget_message(spent: float, max_cost: float) -> str:
    return (
        f"The run has cost ${spent:.4g}, which reaches its limit of ${max_cost:g}. "
        "Resume with a higher `pace.max_cost`."
    )
