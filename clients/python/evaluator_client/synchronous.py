"""The blocking client."""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Self, TypeVar

import grpc

from evaluator_client import v1
from evaluator_client.connection import DEFAULT_ADDRESS, WatchPosition, metadata, route
from evaluator_client.errors import ServiceError, translated
from evaluator_client.uploading import UploadRequests
from evaluator_client.v1.service_pb2_grpc import EvaluatorServiceStub

T = TypeVar("T")


class Client:
    """Every method raises `ServiceError` when its call fails. Lists fetch their pages as needed.

    It connects at its first call, and so does a copy, or the same client in a forked process.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        credentials: grpc.ChannelCredentials | None = None,
    ) -> None:
        self._metadata = metadata(token)
        self._route = route(address, credentials)
        self._made_of = address, token, credentials
        self._connections: dict[int, tuple[grpc.Channel, EvaluatorServiceStub]] = {}
        """By process. A child must neither use nor free its parent's."""

    @property
    def can_be_pickled(self) -> bool:
        return self._made_of[2] is None

    def __reduce__(self) -> tuple[object, ...]:
        address, token, _ = self._made_of
        if not self.can_be_pickled:
            raise TypeError(
                "gRPC's credentials cannot be pickled. Leave out `credentials`, and name your "
                "authority's file in the variable GRPC_DEFAULT_SSL_ROOTS_FILE_PATH."
            )
        return partial(type(self), token=token), (address,)

    def __copy__(self) -> Self:
        address, token, credentials = self._made_of
        return type(self)(address, token=token, credentials=credentials)

    def __deepcopy__(self, _: object) -> Self:
        return self.__copy__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if connection := self._connections.pop(os.getpid(), None):
            connection[0].close()

    def create_run(
        self,
        spec: v1.RunSpec,
        *,
        request_id: str = "",
        validate_only: bool = False,
        explicit_fields: Iterable[str] = (),
    ) -> v1.Run:
        """Starts a run and returns at once."""
        request = v1.CreateRunRequest(
            spec=spec,
            request_id=request_id or str(uuid.uuid4()),
            validate_only=validate_only,
            explicit_fields=explicit_fields,
        )
        return self._call(self._stub.CreateRun, request)

    def get_run(self, run_id: str) -> v1.Run:
        return self._call(self._stub.GetRun, v1.GetRunRequest(run_id=run_id))

    def list_runs(
        self, *, state: v1.State.ValueType = v1.STATE_UNSPECIFIED, model: str = "", label: str = ""
    ) -> Iterator[v1.Run]:
        """Newest first."""
        request = v1.ListRunsRequest(state=state, model=model, label=label)
        for page in self._pages(self._stub.ListRuns, request):
            yield from page.runs

    def watch(
        self, run_id: str, *, cursor: int = 0, patience: float = 300
    ) -> Iterator[v1.WatchRunResponse]:
        """Events until the run stops. A lost connection is tried for `patience` seconds."""
        position = WatchPosition(run_id, cursor, patience)
        while True:
            try:
                for event in self._stream(self._stub.WatchRun, position.request):
                    position.advance(event)
                    yield event
                return
            except ServiceError as error:
                if not position.should_reconnect(error):
                    raise
            time.sleep(position.PAUSE_SECONDS)

    def wait(self, run_id: str) -> v1.Run:
        """The run, once it has stopped."""
        for event in self.watch(run_id):
            last = event
        return last.run

    def cancel_run(self, run_id: str) -> v1.Run:
        return self._call(self._stub.CancelRun, v1.CancelRunRequest(run_id=run_id))

    def resume_run(self, run_id: str, pace: v1.Pace | None = None) -> v1.Run:
        return self._call(self._stub.ResumeRun, v1.ResumeRunRequest(run_id=run_id, pace=pace))

    def delete_run(self, run_id: str) -> None:
        self._call(self._stub.DeleteRun, v1.DeleteRunRequest(run_id=run_id))

    def list_trials(
        self,
        run_id: str,
        *,
        outcome: v1.Outcome.ValueType = v1.OUTCOME_UNSPECIFIED,
        language: str = "",
        exercise: str = "",
    ) -> Iterator[v1.Trial]:
        """Without transcripts."""
        request = v1.ListTrialsRequest(
            run_id=run_id, outcome=outcome, language=language, exercise=exercise, page_size=500
        )
        for page in self._pages(self._stub.ListTrials, request):
            yield from page.trials

    def get_trial(
        self, run_id: str, exercise: str, sample: int = 0, *, with_reference: bool = False
    ) -> v1.Trial:
        request = v1.GetTrialRequest(
            run_id=run_id, exercise=exercise, sample=sample, with_reference=with_reference
        )
        return self._call(self._stub.GetTrial, request)

    def compare_runs(
        self, run_ids: Iterable[str], *, worst_case: bool = False, first_try: bool = False
    ) -> list[v1.Comparison]:
        """One comparison for every two runs."""
        request = v1.CompareRunsRequest(run_ids=run_ids, worst_case=worst_case, first_try=first_try)
        return list(self.compare(request).comparisons)

    def compare(self, request: v1.CompareRunsRequest) -> v1.CompareRunsResponse:
        """With the comparisons that pool several suites, too."""
        return self._call(self._stub.CompareRuns, request)

    def export_runs(
        self,
        run_ids: Iterable[str],
        format: str,
        *,
        hide_tests: bool = False,
        title: str | None = None,
    ) -> Iterator[v1.ExportRunsResponse]:
        """The pieces of the export's files, in order. The format `html` is the report."""
        request = v1.ExportRunsRequest(
            run_ids=run_ids, format=format, hide_tests=hide_tests, title=title
        )
        return self._stream(self._stub.ExportRuns, request)

    def import_runs(self, source: str) -> list[v1.Run]:
        """Stores the runs of a bundle. `source` is what `upload` returned for it."""
        response = self._call(self._stub.ImportRuns, v1.ImportRunsRequest(source=source))
        return list(response.runs)

    def list_suites(self) -> Iterator[v1.Suite]:
        for page in self._pages(self._stub.ListSuites, v1.ListSuitesRequest()):
            yield from page.suites

    def list_exercises(self, selection: v1.Selection | None = None) -> Iterator[v1.Exercise]:
        request = v1.ListExercisesRequest(selection=selection, page_size=1000)
        for page in self._pages(self._stub.ListExercises, request):
            yield from page.exercises

    def get_exercise(self, suite: str, exercise: str, edit_format: str = "") -> v1.Exercise:
        request = v1.GetExerciseRequest(suite=suite, exercise=exercise, edit_format=edit_format)
        return self._call(self._stub.GetExercise, request)

    def validate_exercises(
        self, request: v1.ValidateExercisesRequest
    ) -> Iterator[v1.ValidateExercisesResponse]:
        return self._stream(self._stub.ValidateExercises, request)

    def audit_exercises(
        self, request: v1.AuditExercisesRequest
    ) -> Iterator[v1.AuditExercisesResponse]:
        return self._stream(self._stub.AuditExercises, request)

    def apply_edit(
        self, files: Mapping[str, str], reply: str, edit_format: str = "", *, strict: bool = False
    ) -> v1.Edit:
        request = v1.ApplyEditRequest(
            files=files, reply=reply, edit_format=edit_format, strict=strict
        )
        return self._call(self._stub.ApplyEdit, request)

    def grade_reply(self, request: v1.GradeReplyRequest) -> v1.GradeReplyResponse:
        return self._call(self._stub.GradeReply, request)

    def grade_replies(
        self, requests: Iterable[v1.GradeReplyRequest], *, timeout: float | None = None
    ) -> Iterator[v1.GradeReplyResponse]:
        """One response for each request, in order unless it is `unordered`. Look at each one's
        `error`. After `timeout` seconds the rest is dropped, with DEADLINE_EXCEEDED."""
        return self._stream(partial(self._stub.GradeReplies, timeout=timeout), iter(requests))

    def upload(self, path: str | os.PathLike[str], files: Iterable[str] | None = None) -> str:
        """Sends a file or a folder, or only these `files` of it. Returns `upload:DIGEST`."""
        requests = UploadRequests(path, files)
        try:
            return self._call(self._stub.Upload, iter(requests)).source
        finally:
            requests.check()

    @property
    def _stub(self) -> EvaluatorServiceStub:
        if (pid := os.getpid()) not in self._connections:
            channel = self._route.open()
            self._connections.setdefault(pid, (channel, EvaluatorServiceStub(channel)))
        return self._connections[pid][1]

    def _call(self, method: Callable[..., T], request: object) -> T:
        with translated():
            return method(request, metadata=self._metadata)

    def _stream(self, method: Callable[..., Iterator[T]], request: object) -> Iterator[T]:
        call: Any = method(request, metadata=self._metadata)
        try:
            with translated():
                yield from call
        finally:
            call.cancel()

    def _pages(self, method: Callable[..., T], request: Any) -> Iterator[T]:
        while True:
            page: Any = self._call(method, request)
            yield page
            request.page_token = page.next_page_token
            if not request.page_token:
                return
