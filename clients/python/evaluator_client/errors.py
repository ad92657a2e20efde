"""What a failed call raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import grpc

FIELD_TRAILER = "evaluator-field"


class ServiceError(Exception):
    """A call failed. `field` names the request field at fault, if there is one."""

    def __init__(self, code: grpc.StatusCode, message: str, field: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.field = field

    def __reduce__(self) -> tuple[object, ...]:
        """A process pool sends it back to the caller."""
        return type(self), (self.code, str(self), self.field)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        call = cast(grpc.Call, error)
        trailers = {pair[0]: pair[1] for pair in call.trailing_metadata() or ()}
        field = str(trailers.get(FIELD_TRAILER, ""))
        raise ServiceError(call.code(), call.details() or call.code().name, field) from None
