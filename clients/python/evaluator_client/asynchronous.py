"""The asyncio client."""

import asyncio
import os
import uuid
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

import grpc

from evaluator_client import v1
from evaluator_client.connection import DEFAULT_ADDRESS, WatchPosition, metadata, route
from evaluator_client.errors import ServiceError, translated
from evaluator_client.synchronous import Client
from evaluator_client.v1.service_pb2_grpc import EvaluatorServiceStub

if TYPE_CHECKING:
    from evaluator_client.v1.service_pb2_grpc import EvaluatorServiceAsyncStub

T = TypeVar("T")


class AsyncClient:
    """The methods of `Client`, for asyncio. Make it inside the loop that will use it."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        credentials: grpc.ChannelCredentials | None = None,
    ) -> None:
        self._metadata = metadata(token)
        self._blocking = partial(Client, address, token=token, credentials=credentials)
        self._channel = route(address, credentials).open_async()
        self._stub: EvaluatorServiceAsyncStub = EvaluatorServiceStub(self._channel)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._channel.close()

    async def create_run(
        self,
        spec: v1.RunSpec,
        *,
        request_id: str = "",
        validate_only: bool = False,
        explicit_fields: Iterable[str] = (),
    ) -> v1.Run:
        request = v1.CreateRunRequest(
            spec=spec,
            request_id=request_id or str(uuid.uuid4()),
            validate_only=validate_only,
            explicit_fields=explicit_fields,
        )
        return await self._call(self._stub.CreateRun, request)

    async def get_run(self, run_id: str) -> v1.Run:
        return await self._call(self._stub.GetRun, v1.GetRunRequest(run_id=run_id))

    async def list_runs(
        self, *, state: v1.State.ValueType = v1.STATE_UNSPECIFIED, model: str = "", label: str = ""
    ) -> AsyncIterator[v1.Run]:
        request = v1.ListRunsRequest(state=state, model=model, label=label)
        async for page in self._pages(self._stub.ListRuns, request):
            for run in page.runs:
                yield run

    async def watch(
        self, run_id: str, *, cursor: int = 0, patience: float = 300
    ) -> AsyncIterator[v1.WatchRunResponse]:
        position = WatchPosition(run_id, cursor, patience)
        while True:
            try:
                async for event in self._stream(self._stub.WatchRun, position.request):
                    position.advance(event)
                    yield event
                return
            except ServiceError as error:
                if not position.should_reconnect(error):
                    raise
            await asyncio.sleep(position.PAUSE_SECONDS)

    async def wait(self, run_id: str) -> v1.Run:
        async for event in self.watch(run_id):
            last = event
        return last.run

    async def cancel_run(self, run_id: str) -> v1.Run:
        return await self._call(self._stub.CancelRun, v1.CancelRunRequest(run_id=run_id))

    async def resume_run(self, run_id: str, pace: v1.Pace | None = None) -> v1.Run:
        return await self._call(self._stub.ResumeRun, v1.ResumeRunRequest(run_id=run_id, pace=pace))

    async def delete_run(self, run_id: str) -> None:
        await self._call(self._stub.DeleteRun, v1.DeleteRunRequest(run_id=run_id))

    async def list_trials(
        self,
        run_id: str,
        *,
        outcome: v1.Outcome.ValueType = v1.OUTCOME_UNSPECIFIED,
        language: str = "",
        exercise: str = "",
    ) -> AsyncIterator[v1.Trial]:
        request = v1.ListTrialsRequest(
            run_id=run_id, outcome=outcome, language=language, exercise=exercise, page_size=500
        )
        async for page in self._pages(self._stub.ListTrials, request):
            for trial in page.trials:
                yield trial

    async def get_trial(
        self, run_id: str, exercise: str, sample: int = 0, *, with_reference: bool = False
    ) -> v1.Trial:
        request = v1.GetTrialRequest(
            run_id=run_id, exercise=exercise, sample=sample, with_reference=with_reference
        )
        return await self._call(self._stub.GetTrial, request)

    async def compare_runs(
        self, run_ids: Iterable[str], *, worst_case: bool = False, first_try: bool = False
    ) -> list[v1.Comparison]:
        request = v1.CompareRunsRequest(run_ids=run_ids, worst_case=worst_case, first_try=first_try)
        return list((await self.compare(request)).comparisons)

    async def compare(self, request: v1.CompareRunsRequest) -> v1.CompareRunsResponse:
        return await self._call(self._stub.CompareRuns, request)

    def export_runs(
        self,
        run_ids: Iterable[str],
        format: str,
        *,
        hide_tests: bool = False,
        title: str | None = None,
    ) -> AsyncIterator[v1.ExportRunsResponse]:
        request = v1.ExportRunsRequest(
            run_ids=run_ids, format=format, hide_tests=hide_tests, title=title
        )
        return self._stream(self._stub.ExportRuns, request)

    async def import_runs(self, source: str) -> list[v1.Run]:
        """Stores the runs of a bundle. `source` is what `upload` returned for it."""
        response = await self._call(self._stub.ImportRuns, v1.ImportRunsRequest(source=source))
        return list(response.runs)

    async def list_suites(self) -> AsyncIterator[v1.Suite]:
        async for page in self._pages(self._stub.ListSuites, v1.ListSuitesRequest()):
            for suite in page.suites:
                yield suite

    async def list_exercises(
        self, selection: v1.Selection | None = None
    ) -> AsyncIterator[v1.Exercise]:
        request = v1.ListExercisesRequest(selection=selection, page_size=1000)
        async for page in self._pages(self._stub.ListExercises, request):
            for exercise in page.exercises:
                yield exercise

    async def get_exercise(self, suite: str, exercise: str, edit_format: str = "") -> v1.Exercise:
        request = v1.GetExerciseRequest(suite=suite, exercise=exercise, edit_format=edit_format)
        return await self._call(self._stub.GetExercise, request)

    def validate_exercises(
        self, request: v1.ValidateExercisesRequest
    ) -> AsyncIterator[v1.ValidateExercisesResponse]:
        return self._stream(self._stub.ValidateExercises, request)

    def audit_exercises(
        self, request: v1.AuditExercisesRequest
    ) -> AsyncIterator[v1.AuditExercisesResponse]:
        return self._stream(self._stub.AuditExercises, request)

    async def apply_edit(
        self, files: Mapping[str, str], reply: str, edit_format: str = "", *, strict: bool = False
    ) -> v1.Edit:
        request = v1.ApplyEditRequest(
            files=files, reply=reply, edit_format=edit_format, strict=strict
        )
        return await self._call(self._stub.ApplyEdit, request)

    async def grade_reply(self, request: v1.GradeReplyRequest) -> v1.GradeReplyResponse:
        return await self._call(self._stub.GradeReply, request)

    def grade_replies(
        self,
        requests: Iterable[v1.GradeReplyRequest] | AsyncIterable[v1.GradeReplyRequest],
        *,
        timeout: float | None = None,
    ) -> AsyncIterator[v1.GradeReplyResponse]:
        return self._stream(partial(self._stub.GradeReplies, timeout=timeout), requests)

    async def upload(self, path: str | os.PathLike[str], files: Iterable[str] | None = None) -> str:
        # In grpc.aio, a write that races the server's refusal replaces it with an internal error.
        with self._blocking() as client:
            return await asyncio.to_thread(client.upload, path, files)

    async def _call(self, method: Callable[..., Awaitable[T]], request: object) -> T:
        with translated():
            return await method(request, metadata=self._metadata)

    async def _stream(
        self, method: Callable[..., AsyncIterable[T]], request: object
    ) -> AsyncIterator[T]:
        call: Any = method(request, metadata=self._metadata)
        try:
            with translated():
                async for response in call:
                    yield response
        finally:
            call.cancel()

    async def _pages(self, method: Callable[..., Awaitable[T]], request: Any) -> AsyncIterator[T]:
        while True:
            page: Any = await self._call(method, request)
            yield page
            request.page_token = page.next_page_token
            if not request.page_token:
                return
