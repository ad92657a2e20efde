"""What really goes to a provider and comes back. litellm drops some of both, and makes up more.

None of litellm's hooks reaches all its clients, so this wraps two methods of httpx. They act only
within `recording`.
"""

import sys
from collections.abc import AsyncIterator, Callable, Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import evaluator.solvers.model.litellm_setup  # noqa: F401  It loads the HTTP clients.

Rewrite = Callable[[str, MutableMapping[str, str], bytes], bytes]
"""Gives a request's new body from its path, headers and body, and may change the headers."""


@dataclass
class Wire:
    """The latest HTTP response, as far as it has been read."""

    rewrite: Rewrite
    status: int | None = None
    data: bytearray = field(default_factory=bytearray)

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


_wire: ContextVar[Wire] = ContextVar("wire")


@contextmanager
def recording(rewrite: Rewrite) -> Iterator[Wire]:
    """Of the responses that the current task reads."""
    token = _wire.set(wire := Wire(rewrite))
    try:
        yield wire
    finally:
        _wire.reset(token)


def _record_bodies(response_class: Any) -> None:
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


def _rewrite_requests(client_class: Any) -> None:
    original = client_class.send

    async def send(client: Any, request: Any, **named: Any) -> Any:
        if (wire := _wire.get(None)) and request.method == "POST":
            headers, data = request.headers.copy(), await request.aread()
            if (content := wire.rewrite(request.url.path, headers, data)) is not data:
                headers["content-length"] = str(len(content))
                request = type(request)(
                    "POST",
                    request.url,
                    headers=headers,
                    content=content,
                    extensions=request.extensions,
                )
        return await original(client, request, **named)

    client_class.send = send


for _name in sys.modules.keys() & {"httpx", "httpx2"}:
    _record_bodies(sys.modules[_name].Response)
    _rewrite_requests(sys.modules[_name].AsyncClient)
