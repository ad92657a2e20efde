"""What the provider really sent. litellm drops some of it, and makes up what is missing."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import evaluator.solvers.model.litellm_setup  # noqa: F401  It loads the HTTP clients.


@dataclass
class Wire:
    """The latest HTTP response, as far as it has been read."""

    status: int | None = None
    data: bytearray = field(default_factory=bytearray)

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


_wire: ContextVar[Wire] = ContextVar("wire")


@contextmanager
def recording() -> Iterator[Wire]:
    """Of the responses that the current task reads."""
    token = _wire.set(wire := Wire())
    try:
        yield wire
    finally:
        _wire.reset(token)


def _record_bodies(response_class: Any) -> None:
    """litellm makes its own clients and has no hook for a body. All reading passes through here."""
    read = response_class.aiter_bytes

    async def recorded(response: Any, wire: Wire, *args: Any, **named: Any) -> AsyncIterator[bytes]:
        wire.status, wire.data = response.status_code, bytearray()
        async for data in read(response, *args, **named):
            wire.data += data
            yield data

    def aiter_bytes(response: Any, *args: Any, **named: Any) -> Any:
        wire = _wire.get(None)
        return recorded(response, wire, *args, **named) if wire else read(response, *args, **named)

    response_class.aiter_bytes = aiter_bytes


for _name in sys.modules.keys() & {"httpx", "httpx2"}:
    _record_bodies(sys.modules[_name].Response)
