"""Turns our errors into gRPC statuses, with details that name the field at fault."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from evaluator_client.errors import FIELD_TRAILER
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]
from grpc_status import rpc_status

from evaluator.errors import EvaluatorError, InputError
from evaluator.runs.errors import BusyError, ClosingError
from evaluator.service.convert import printable
from evaluator.store import NotFoundError, StoreError
from evaluator.store.requests import RequestReusedError
from evaluator.uploads.receiving import TooLargeError
from evaluator.uploads.sources import without_uploads_dir

Context = grpc.aio.ServicerContext[Any, Any]

_log = logging.getLogger(__name__)


class DeniedError(InputError):
    """The server's config does not allow what was asked."""

    def __init__(self, deed: str, switch: str, field: str = "", instead: str = "") -> None:
        rule = f"This server does not let callers {deed}."
        fix = f"Its operator can set {switch} = true under [server] in its --config."
        super().__init__(" ".join(filter(None, (rule, instead, fix))), field)


_CODES = (
    (NotFoundError, grpc.StatusCode.NOT_FOUND),
    (RequestReusedError, grpc.StatusCode.ALREADY_EXISTS),
    (DeniedError, grpc.StatusCode.PERMISSION_DENIED),
    (InputError, grpc.StatusCode.INVALID_ARGUMENT),
    (BusyError, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (TooLargeError, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (ClosingError, grpc.StatusCode.UNAVAILABLE),
    (StoreError, grpc.StatusCode.INTERNAL),
    (EvaluatorError, grpc.StatusCode.FAILED_PRECONDITION),
)
_LONGEST_MESSAGE = 600
"""A status travels twice in the trailers, of which clients take 8 KiB."""


@asynccontextmanager
async def map_errors(context: Context, request: Message | None = None) -> AsyncIterator[None]:
    try:
        yield
    except EvaluatorError as error:
        code = next(code for kind, code in _CODES if isinstance(error, kind))
        name = error.field if isinstance(error, InputError) else ""
        field = (request is not None and _path(request.DESCRIPTOR, name)) or name  # type: ignore[arg-type]
        await _abort(context, code, str(error), field)
    except Exception as error:
        _log.exception("a call met an unexpected fault")
        message = f"Unexpected {type(error).__name__} in the service; its log has the details."
        await _abort(context, grpc.StatusCode.INTERNAL, message, "")


async def _abort(context: Context, code: grpc.StatusCode, message: str, field: str) -> None:
    message = printable(without_uploads_dir(message))
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[: _LONGEST_MESSAGE // 2]}...{message[-_LONGEST_MESSAGE // 2 :]}"
    status = status_pb2.Status(code=code.value[0], message=message)
    trailers: list[Any] = []
    if field:
        violation = error_details_pb2.BadRequest.FieldViolation(field=field, description=message)
        status.details.add().Pack(error_details_pb2.BadRequest(field_violations=[violation]))
        trailers.append((FIELD_TRAILER, field))
    await context.abort(code, message, (*trailers, *rpc_status.to_status(status).trailing_metadata))


def _path(kind: Descriptor, name: str) -> str:
    """The full path of the field whose path ends with this name, such as `spec.selection.suite`."""
    ends = (f".{name}", f".{name}_json")
    return next((path for path in _paths(kind) if name and f".{path}".endswith(ends)), "")


def _paths(kind: Descriptor) -> Iterator[str]:
    for field in kind.fields:
        if field.message_type:
            yield from (f"{field.name}.{inner}" for inner in _paths(field.message_type))
        yield field.name
