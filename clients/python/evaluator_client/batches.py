"""Gets a batch of replies graded, through a restart of the server and in a forked process."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import grpc

from evaluator_client import v1
from evaluator_client.connection import inherited_grpc
from evaluator_client.errors import ServiceError
from evaluator_client.synchronous import Client

_MESSAGE_BYTES = 4 << 20
_PAUSE_SECONDS = 0.5
_TOO_LATE = grpc.StatusCode.DEADLINE_EXCEEDED
_MAY_PASS = (
    _TOO_LATE,
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
)


@dataclass(frozen=True)
class Batch:
    client: Client
    requests: Sequence[v1.GradeReplyRequest]
    deadline: float | None
    patience: float

    def grade(self) -> list[v1.GradeReplyResponse]:
        """A response for each request, which may hold an `error`. Raises `ServiceError`."""
        # gRPC can hang in the child of a process that has used it.
        if inherited_grpc() and self.client.can_be_pickled:
            return self._grade_in_a_new_process()
        answers: dict[str, v1.GradeReplyResponse] = {}
        for index, request in enumerate(self.requests):
            request.tag, request.unordered = str(index), True
            # The server would end the whole call for it.
            if request.ByteSize() > _MESSAGE_BYTES:
                answers[request.tag] = v1.GradeReplyResponse(error="It is over 4 MiB.")
        self._answer_the_rest(answers)
        late = v1.GradeReplyResponse(error="The batch's deadline passed.")
        return [answers.get(request.tag, late) for request in self.requests]

    def _answer_the_rest(self, answers: dict[str, v1.GradeReplyResponse]) -> None:
        """The deadline begins anew with a new call, since a lost server is no reply's fault."""
        lost_at = None
        while rest := [request for request in self.requests if request.tag not in answers]:
            try:
                for response in self._answers_in_time(rest):
                    answers[response.tag], lost_at = response, None
                return
            except ServiceError as error:
                if error.code not in _MAY_PASS:
                    raise
                lost_at = lost_at or time.monotonic()
                if time.monotonic() - lost_at >= self.patience:
                    message = f"The service has graded nothing for {self.patience:g} s: {error}"
                    raise ServiceError(error.code, message) from None
            time.sleep(_PAUSE_SECONDS)

    def _answers_in_time(
        self, requests: Sequence[v1.GradeReplyRequest]
    ) -> Iterator[v1.GradeReplyResponse]:
        try:
            yield from self.client.grade_replies(requests, timeout=self.deadline)
        except ServiceError as error:
            if error.code is not _TOO_LATE:
                raise
            # An empty batch is answered at once, unless the server is gone rather than slow.
            yield from self.client.grade_replies((), timeout=self.patience)

    def _grade_in_a_new_process(self) -> list[v1.GradeReplyResponse]:
        done = subprocess.run(
            [sys.executable, "-c", f"import {__name__} as m; m.grade_standard_input()"],
            input=pickle.dumps(self),
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            check=True,
        )
        result: list[v1.GradeReplyResponse] | ServiceError = pickle.loads(done.stdout)
        if isinstance(result, ServiceError):
            raise result
        return result


def grade_standard_input() -> None:
    batch: Batch = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(batch.grade(), sys.stdout.buffer)
    except ServiceError as error:
        pickle.dump(error, sys.stdout.buffer)
