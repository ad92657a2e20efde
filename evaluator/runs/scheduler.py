"""The life of runs: create, cancel, resume, delete, and take over from a dead server."""

import asyncio
import logging
import math
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from evaluator.analysis.rates import score
from evaluator.errors import InputError
from evaluator.runs.budget import CallSlots, budget_message
from evaluator.runs.conditions import (
    machine_conditions,
    require_same_machine,
    require_sandbox,
)
from evaluator.runs.context import ServiceContext
from evaluator.runs.errors import BusyError, ClosingError, RefusedError
from evaluator.runs.estimate import estimate
from evaluator.runs.execution import Execution, stop_for, stop_for_errors
from evaluator.runs.full_disk import retry_on_disk_full
from evaluator.runs.importing import ImportedRun, read_import
from evaluator.runs.older_runs import continuing
from evaluator.runs.plan import Plan, make_plan, with_protocol_defaults
from evaluator.runs.progress import ProgressFeed
from evaluator.runs.regrading import find_source_run
from evaluator.spec import Imported, Regrade, RunSpec
from evaluator.spec.options import check
from evaluator.store import Run, State, Stop, StoreError
from evaluator.store.requests import Request

_log = logging.getLogger(__name__)

MOST_ACTIVE_RUNS = 256
_CANCEL_SECONDS = 15


class Scheduler:
    def __init__(
        self, services: ServiceContext, adopts_runs: bool, admit: Callable[[RunSpec], None]
    ) -> None:
        """A scheduler that `adopts_runs` is a server's: if it dies, the next goes on with its runs.

        `admit` raises for a run that must not be worked on here. One that is taken over comes
        through no call that could have refused it.
        """
        self.closing = False
        self.feeds: WeakValueDictionary[str, ProgressFeed] = WeakValueDictionary()
        """Of the runs at work, each of which its task keeps alive."""
        self._services = services
        self._runs = services.store.runs
        self._adopts_runs = adopts_runs
        self._admit = admit
        self._tasks: dict[asyncio.Task[None], str] = {}
        """With the id of the run that each owns."""
        self._executions: dict[str, Execution] = {}
        self._slots = CallSlots()

    async def create(self, spec: RunSpec, request_id: str = "", validate_only: bool = False) -> Run:
        if len(request_id) > 128:
            raise InputError("A request id has at most 128 characters.", "request_id")
        request = partial(Request.of, request_id, spec)
        if earlier := await self._runs.requested(request(spec), completed=False):
            return earlier
        self._require_room()
        check(spec)
        if isinstance(spec.source, Imported):
            found = await asyncio.to_thread(read_import, spec, spec.source)
            return await self._import(found, request(found.spec), validate_only)
        await require_sandbox(spec.grading, self._services.grader)
        spec = await asyncio.to_thread(with_protocol_defaults, _without_endless_budget(spec))
        plan = await self._plan(spec)
        run = Run("", plan.spec, State.QUEUED, plan.conditions, *score((), spec.trial), _now())
        if validate_only:
            run = replace(run, estimate=await asyncio.to_thread(estimate, plan))
            return await self._runs.requested(request(plan.spec)) or run
        run = replace(run, id=secrets.token_hex(6))

        async def start() -> Run:
            trials = await asyncio.to_thread(plan.trials)
            stored = await self._runs.create(run, trials, request(plan.spec), self._adopts_runs)
            if stored.id == run.id:
                self._start(stored, plan)
            return stored

        self._require_room()
        # A caller that hangs up must not leave a lease that nobody works on.
        return await asyncio.shield(start())

    async def resume(self, run_id: str, pace: Mapping[str, Any]) -> Run:
        """`pace` holds the fields of `Pace` that change."""
        run = await self._runs.get(run_id)
        if isinstance(run.spec.source, Imported):
            raise RefusedError(f"The run {run.id} was imported, so it cannot be resumed.")
        if run.from_bundle:
            raise RefusedError(
                f"The run {run.id} came in a bundle, whose commands and addresses are not trusted. "
                "Resume it in the store that it came from."
            )
        if run.state is State.SUCCEEDED:
            return run
        if run.state.active:
            raise _at_work(run)
        self._require_room()
        spec = _without_endless_budget(replace(run.spec, pace=replace(run.spec.pace, **pace)))
        check(spec.pace)
        plan = await self._plan_again(run, spec)
        spent, limit = run.summary.usage.cost or 0, spec.pace.max_cost
        if limit is not None and spent >= limit:
            raise RefusedError(budget_message(spent, limit))
        exercises = list(plan.exercises.values())
        versions = await self._services.grader.prepare(exercises)
        require_same_machine(run.conditions, machine_conditions(versions))

        async def start() -> Run:
            if not (claimed := await self._runs.claim(run.id, plan.spec, self._adopts_runs)):
                raise _at_work(run)
            self._start(claimed, plan)
            return claimed

        return await asyncio.shield(start())

    async def cancel(self, run_id: str) -> Run:
        run = await self._runs.get(run_id)
        await self._runs.cancel(run.id)
        with suppress(TimeoutError):
            async with asyncio.timeout(_CANCEL_SECONDS):
                while (run := await self._runs.get(run.id)).state.active:
                    await self.wait(run.id, 0.05)
        return run

    async def wait(self, run_id: str, seconds: float) -> None:
        """Less long if this process owns the run, and stops it meanwhile."""
        if owners := [task for task, owned in self._tasks.items() if owned == run_id]:
            await asyncio.wait(owners, timeout=seconds)
        else:
            await asyncio.sleep(seconds)

    async def delete(self, run_id: str) -> None:
        run = await self._runs.get(run_id)
        if not await self._runs.delete(run.id):
            raise RefusedError(f"The run {run.id} is at work. Cancel it first.")

    def calls_in_flight(self, run_id: str) -> int:
        execution = self._executions.get(run_id)
        return execution.calls_in_flight if execution else 0

    async def adopt(self) -> None:
        """Goes on with the runs whose server was stopped or killed."""
        with suppress(StoreError):
            for run in await self._runs.adopt():
                _log.info("taking over a run", extra={"run": run.id})
                self._start(run, None)

    async def close(self, grace: float) -> None:
        """Stops every run resumably, giving model calls in flight `grace` seconds to land."""
        self.closing = True
        for execution in self._executions.values():
            execution.halt(Stop(State.INTERRUPTED), grace)
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=grace + 10)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _plan(self, spec: RunSpec) -> Plan:
        source, store = spec.source, self._services.store
        run = await find_source_run(store, source.run_id) if isinstance(source, Regrade) else None
        return await asyncio.to_thread(make_plan, spec, self._services.sandbox, run)

    async def _plan_again(self, run: Run, spec: RunSpec) -> Plan:
        """For a stored run, which goes on only under the conditions that it began with."""
        return await continuing(self._services.store, run, await self._plan(spec))

    async def _import(self, found: ImportedRun, request: Request, validate_only: bool) -> Run:
        summary, breakdown = score(found.trials, found.spec.trial)
        stop = stop_for_errors(summary)
        run = Run("", found.spec, stop.state, found.conditions, summary, breakdown, _now())
        if validate_only:
            return run
        run = replace(run, id=secrets.token_hex(6))
        return await self._runs.add_finished(run, found.trials, request, stop)

    def _require_room(self) -> None:
        if self.closing:
            raise ClosingError
        if len(self._tasks) >= MOST_ACTIVE_RUNS:
            raise BusyError(f"{MOST_ACTIVE_RUNS} runs are at work. Try again when one has ended.")

    def _start(self, run: Run, plan: Plan | None) -> None:
        self.feeds[run.id] = feed = ProgressFeed()
        task = asyncio.create_task(self._own(run, plan), context=feed.context())
        self._tasks[task] = run.id
        task.add_done_callback(self._tasks.pop)

    async def _own(self, run: Run, plan: Plan | None) -> None:
        _log.info("run started", extra={"run": run.id, "model": run.spec.model.model})
        try:
            self._admit(run.spec)
            stop = await self._execute(run, plan or await self._plan_again(run, run.spec))
        except Exception as error:
            stop = stop_for(error)
        await retry_on_disk_full(partial(self._runs.release, run.id, stop))
        _log.info("run stopped", extra={"run": run.id, "state": stop.state, "error": stop.error})

    async def _execute(self, run: Run, plan: Plan) -> Stop:
        if self.closing:
            return Stop(State.INTERRUPTED)
        execution = self._executions[run.id] = Execution(run, plan, self._services, self._slots)
        try:
            return await execution.carry_out()
        finally:
            del self._executions[run.id]


def _without_endless_budget(spec: RunSpec) -> RunSpec:
    endless = spec.pace.max_cost == math.inf
    return replace(spec, pace=replace(spec.pace, max_cost=None)) if endless else spec


def _at_work(run: Run) -> RefusedError:
    return RefusedError(f"The run {run.id} is at work. Follow it with `evaluator watch {run.id}`.")


def _now() -> datetime:
    return datetime.now(UTC)
