"""One spell of work on a run, from taking its lease to giving it back."""

import asyncio
import logging
import time
from contextlib import suppress

from evaluator.analysis.rates import Summary
from evaluator.errors import EvaluatorError, SetupError, SolverError
from evaluator.runs.budget import CallLimiter, CallSlots
from evaluator.runs.conditions import (
    grader_changed,
    machine_conditions,
    require_same_machine,
    require_same_server,
    require_sandbox,
)
from evaluator.runs.context import ServiceContext
from evaluator.runs.errors import RefusedError
from evaluator.runs.full_disk import retry_on_disk_full
from evaluator.runs.older_runs import EARLIER_PROMPTS
from evaluator.runs.plan import Plan
from evaluator.runs.progress import post_warning
from evaluator.runs.trial_pool import TrialPool
from evaluator.store import Run, State, Stop, StopCause, StoreError

_log = logging.getLogger(__name__)

GRACE_SECONDS = 25
"""How long a stopping run waits for the replies that it has asked, and will pay, for."""
_TICK_SECONDS = 0.2


class Execution:
    def __init__(self, run: Run, plan: Plan, services: ServiceContext, slots: CallSlots) -> None:
        self._run = run
        self._plan = plan
        self._services = services
        self._slots = slots
        self._limiter = CallLimiter(
            plan.solver, plan.spec.pace.max_cost, run.summary.usage.cost or 0
        )
        self._deadline: float | None = None

    @property
    def calls_in_flight(self) -> int:
        return self._limiter.calls_in_flight

    def halt(self, stop: Stop, grace: float = GRACE_SECONDS) -> None:
        """Starts no more model calls, and stops once those in flight have been stored."""
        earlier = self._limiter.stop
        # The signal that stops this process may have reached git first, which looks like a fault.
        signalled = stop.by_shutdown and earlier is not None and earlier.cause is StopCause.SETUP
        if earlier is None or signalled or stop.state is State.CANCELLED:
            self._limiter.stop = stop
        deadline = time.monotonic() + grace
        self._deadline = min(deadline, self._deadline or deadline)

    async def carry_out(self) -> Stop:
        work = asyncio.create_task(self._work())
        try:
            while not work.done() and not self._drained():
                await asyncio.wait([work], timeout=_TICK_SECONDS)
                # Any process that shares the store may have been asked to cancel.
                with suppress(StoreError):
                    if await self._services.store.runs.cancelling(self._run.id):
                        self.halt(Stop(State.CANCELLED), grace=0)
        finally:
            work.cancel()
            await asyncio.wait([work])
        return await self._result()

    def _drained(self) -> bool:
        if self._deadline is None:
            return False
        return not self._limiter.calls_in_flight or time.monotonic() >= self._deadline

    async def _work(self) -> None:
        if self._plan.warning:
            post_warning(self._plan.warning)
        try:
            conditions, has_replies = await retry_on_disk_full(self._begin)
            calls, slots = self._slots.of(self._plan.spec, conditions)
            run, services = self._run, self._services
            pool = TrialPool(
                run, self._plan, self._limiter, calls, slots, services, self._fail, has_replies
            )
            if has_replies:
                # First, so that a provider that is down leaves no stored reply without a verdict.
                await pool.run(only_set_aside=True)
            await pool.run()
        except Exception as error:
            self._fail(error)

    async def _begin(self) -> tuple[dict[str, str], bool]:
        """Gives the run's conditions, and whether it has stored any reply."""
        run, store = self._run, self._services.store
        exercises = list(self._plan.exercises.values())
        machine = machine_conditions(await self._services.grader.prepare(exercises))
        require_same_machine(run.conditions, machine)
        await require_sandbox(run.spec.grading, self._services.grader)
        server = await self._plan.solver.server_conditions()
        conditions = {**self._plan.conditions, **machine, **server}
        has_replies = await store.trials.any_reply(run.id)
        require_same_server(run.conditions, conditions, has_replies)
        await store.runs.begin(run.id, conditions)
        if has_replies and grader_changed(run.conditions):
            post_warning("The grader has changed, so the run's stored replies are graded again.")
        if EARLIER_PROMPTS in conditions.keys() - run.conditions.keys():
            post_warning(
                "This release words its prompts anew. The run's stored replies answered the "
                f"earlier ones, which its condition {EARLIER_PROMPTS} records."
            )
        return conditions, has_replies

    def _fail(self, error: Exception) -> None:
        self.halt(stop_for(error))

    async def _result(self) -> Stop:
        summary = (await self._services.store.runs.get(self._run.id)).summary
        return (self._limiter.stop if summary.partial else None) or stop_for_errors(summary)


def stop_for_errors(summary: Summary) -> Stop:
    """How a run ends that nothing cut short."""
    if not summary.partial:
        return Stop(State.SUCCEEDED)
    reason = f"{summary.errors} of {summary.trials} trials ended in an error."
    return Stop(State.FAILED, StopCause.TRIAL_ERRORS, reason)


def stop_for(error: Exception) -> Stop:
    """How a run ends on a fault that would hit all its trials alike."""
    if not isinstance(error, EvaluatorError):
        _log.error("a run met an unexpected fault", exc_info=error)
        reason = f"Unexpected {type(error).__name__}: {' '.join(str(error).split())[:300]}"
        return Stop(State.FAILED, StopCause.INTERNAL, reason)
    causes = {
        SolverError: StopCause.SOLVER,
        SetupError: StopCause.SETUP,
        RefusedError: StopCause.CHANGED,
    }
    cause = next((c for kind, c in causes.items() if isinstance(error, kind)), StopCause.SETUP)
    return Stop(State.FAILED, cause, str(error))
