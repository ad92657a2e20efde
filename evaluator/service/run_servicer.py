"""The calls about runs and their trials."""

import asyncio
from collections.abc import AsyncIterator

from evaluator_client import v1
from google.protobuf.empty_pb2 import Empty

from evaluator.analysis.results import TrialRecord
from evaluator.analysis.tasks import reference_diff
from evaluator.errors import InputError
from evaluator.runs.context import ServiceContext
from evaluator.runs.review import exercises_of
from evaluator.runs.scheduler import Scheduler
from evaluator.runs.suite_cache import SuiteCache
from evaluator.runs.watching import watch
from evaluator.service.access import AccessPolicy
from evaluator.service.convert import (
    from_message,
    given,
    printable,
    run_message,
    to_message,
    trial_message,
)
from evaluator.service.errors import Context, map_errors
from evaluator.service.paging import Page
from evaluator.spec.options import WITHOUT_PRESENCE, Choices, flatten
from evaluator.store import Run
from evaluator.store.runs import RunFilter
from evaluator.store.trials import TrialFilter, key_of


class RunServicer:
    access: AccessPolicy
    services: ServiceContext
    scheduler: Scheduler
    suite_cache: SuiteCache

    async def CreateRun(self, request: v1.CreateRunRequest, context: Context) -> v1.Run:
        async with map_errors(context, request):
            asked, runs = _choices(request), self.services.store.runs
            source_run = await runs.get(asked["regrade"]) if "regrade" in asked else None
            spec = self.access.new_run(asked, source_run)
            run = await self.scheduler.create(spec, request.request_id, request.validate_only)
            return run_message(run)

    async def GetRun(self, request: v1.GetRunRequest, context: Context) -> v1.Run:
        async with map_errors(context, request):
            return run_message(await self.services.store.runs.get(request.run_id))

    async def ListRuns(self, request: v1.ListRunsRequest, context: Context) -> v1.ListRunsResponse:
        async with map_errors(context, request):
            page, wanted = Page(request, default=50, most=200), from_message(RunFilter, request)
            found = await self.services.store.runs.page(wanted, page.after, page.size + 1)
            runs, token = page.cut(found, lambda numbered: numbered[0])
            messages = [run_message(run) for _, run in runs]
            return v1.ListRunsResponse(runs=messages, next_page_token=token)

    async def WatchRun(
        self, request: v1.WatchRunRequest, context: Context
    ) -> AsyncIterator[v1.WatchRunResponse]:
        async with map_errors(context, request):
            run = await self._readable(request.run_id)
            events = watch(self.services, self.scheduler, run.id, request.cursor)
            async for cursor, event in events:
                if isinstance(event, Run):
                    calls = self.scheduler.calls_in_flight(run.id)
                    yield v1.WatchRunResponse(
                        cursor=cursor, run=run_message(event), calls_in_flight=calls
                    )
                elif isinstance(event, TrialRecord):
                    yield v1.WatchRunResponse(cursor=cursor, trial=trial_message(event))
                else:
                    yield v1.WatchRunResponse(cursor=cursor, notice=to_message(v1.Notice, event))

    async def CancelRun(self, request: v1.CancelRunRequest, context: Context) -> v1.Run:
        async with map_errors(context, request):
            return run_message(await self.scheduler.cancel(request.run_id))

    async def ResumeRun(self, request: v1.ResumeRunRequest, context: Context) -> v1.Run:
        async with map_errors(context, request):
            run = await self.services.store.runs.get(request.run_id)
            self.access.check_resuming(run.spec)
            return run_message(await self.scheduler.resume(run.id, given(request.pace)))

    async def DeleteRun(self, request: v1.DeleteRunRequest, context: Context) -> Empty:
        async with map_errors(context, request):
            await self.scheduler.delete(request.run_id)
            return Empty()

    async def ListTrials(
        self, request: v1.ListTrialsRequest, context: Context
    ) -> v1.ListTrialsResponse:
        async with map_errors(context, request):
            page, wanted = Page(request), from_message(TrialFilter, request)
            run = await self._readable(request.run_id)
            found = await self.services.store.trials.page(run.id, wanted, page.after, page.size + 1)
            trials, token = page.cut(found, key_of)
            messages = await asyncio.to_thread(lambda: [trial_message(each) for each in trials])
            return v1.ListTrialsResponse(trials=messages, next_page_token=token)

    async def GetTrial(self, request: v1.GetTrialRequest, context: Context) -> v1.Trial:
        async with map_errors(context, request):
            run = await self._readable(request.run_id)
            key = request.exercise, request.sample
            trial = trial_message(*await self.services.store.trials.get(run.id, key))
            if request.with_reference:
                for exercise in await exercises_of(run, [trial.exercise], self.suite_cache):
                    trial.reference_diff = printable(reference_diff(exercise))
            return trial

    async def _readable(self, run_id: str) -> Run:
        run = await self.services.store.runs.get(run_id)
        self.access.check_reading(run.spec)
        return run


def _choices(request: v1.CreateRunRequest) -> Choices:
    """The options that the caller gave. A plain field that is false or empty has no presence."""
    by_path = {option.field: option for option in WITHOUT_PRESENCE}
    if unknown := [path for path in request.explicit_fields if path not in by_path]:
        message = f"explicit_fields takes {', '.join(by_path)}, not {unknown[0]!r:.60}."
        raise InputError(message, "explicit_fields")
    explicit = {by_path[path].key: by_path[path].default for path in request.explicit_fields}
    return explicit | flatten(given(request.spec))
