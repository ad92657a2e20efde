"""What every call but a health check meets first: who calls, the limit on calls, and the log."""

import asyncio
import hmac
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

import grpc

from evaluator import metrics
from evaluator.service.errors import Context
from evaluator.service.listener import ListenConfig

_log = logging.getLogger(__name__)

MOST_CALLS = {
    "Upload": 16,
    "ExportRuns": 16,
    "CompareRuns": 32,
    "ValidateExercises": 32,
    "AuditExercises": 32,
    "GradeReplies": 64,
    "ApplyEdit": 256,
    "GradeReply": 512,
}
"""Calls of one method that may be open at once."""
_MOST_OTHERS = 4096
_HEALTH = "/grpc.health.v1.Health/"
_CHANGES = ("CreateRun", "CancelRun", "ResumeRun", "DeleteRun", "Upload")
_KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
_OWN_USER_ONLY = (
    "This server answers only the user who started it. "
    "To share it, start it with EVALUATOR_TOKEN or --config."
)


class AuthAndLimitInterceptor(grpc.aio.ServerInterceptor):
    def __init__(self, listener: ListenConfig) -> None:
        self._token = listener.token
        self._own_user = listener.own_user
        self._open: Counter[str] = Counter()

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        if handler_call_details.method.startswith(_HEALTH):
            return await continuation(handler_call_details)
        method = handler_call_details.method.rpartition("/")[2][:80]
        if not self._has_token(handler_call_details.invocation_metadata or ()):
            message = "The token is missing or wrong. Set EVALUATOR_TOKEN to the server's."
            return _refusal(method, grpc.StatusCode.UNAUTHENTICATED, message)
        handler = await continuation(handler_call_details)
        return handler and self._counted(method, handler)

    def _has_token(self, metadata: Any) -> bool:
        if self._token is None:
            return True
        header = next((value for key, value in metadata if key == "authorization"), "")
        scheme, _, token = header.partition(" ")
        matches = hmac.compare_digest(token.strip().encode(errors="replace"), self._token.encode())
        return matches and scheme.lower() == "bearer"

    def _counted(self, method: str, handler: Any) -> Any:
        kind = next(kind for kind in _KINDS if getattr(handler, kind))
        behaviour, most = getattr(handler, kind), MOST_CALLS.get(method, _MOST_OTHERS)

        async def admit(context: Context) -> None:
            if self._own_user and not self._own_user.is_calling(context.peer()):
                await context.abort(grpc.StatusCode.PERMISSION_DENIED, _OWN_USER_ONLY)
            if self._open[method] > most:
                message = f"{most} calls of {method} are open. Try again when one has ended."
                await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, message)

        async def answer(request: Any, context: Context) -> Any:
            with _logged(method, context), self._held(method):
                await admit(context)
                return await behaviour(request, context)

        async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
            with _logged(method, context), self._held(method):
                await admit(context)
                async with aclosing(behaviour(request, context)) as responses:
                    async for response in responses:
                        yield response

        return handler._replace(**{kind: stream if handler.response_streaming else answer})

    @contextmanager
    def _held(self, method: str) -> Iterator[None]:
        self._open[method] += 1
        try:
            yield
        finally:
            self._open[method] -= 1


def _refusal(method: str, code: grpc.StatusCode, message: str) -> Any:
    async def refuse(_: object, context: Context) -> None:
        with _logged(method, context):
            await context.abort(code, message)

    # As a stream, whatever the method is, so that no message is read first.
    return grpc.stream_stream_rpc_method_handler(refuse)


@contextmanager
def _logged(method: str, context: Any) -> Iterator[None]:
    """Logs changes and failures. Reads come too often to be worth a line."""
    began, peer, code = time.monotonic(), context.peer(), grpc.StatusCode.OK
    try:
        yield
    except (asyncio.CancelledError, GeneratorExit):
        code = grpc.StatusCode.CANCELLED
        raise
    except Exception:
        code = context.code() or grpc.StatusCode.UNKNOWN
        raise
    finally:
        seconds = round(time.monotonic() - began, 3)
        # A caller without the token can name any method, and a label's values are kept for ever.
        label = "any" if code is grpc.StatusCode.UNAUTHENTICATED else method
        metrics.CALL_SECONDS.labels(label, code.name).observe(seconds)
        if method in _CHANGES or code not in (grpc.StatusCode.OK, grpc.StatusCode.CANCELLED):
            line = {"method": method, "code": code.name, "peer": peer, "seconds": seconds}
            _log.info("call", extra=line)
