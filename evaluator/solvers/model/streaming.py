"""Sends plain calls, which cost less CPU time, until a model or a gateway needs streamed ones."""

from collections.abc import Callable, Mapping
from typing import Any

from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.errors import Fault
from evaluator.solvers.model.fault_rules import FaultKind
from evaluator.solvers.model.request import Exchange, send

_REASONS = {
    FaultKind.NEEDS_STREAMING: "the model answers streamed calls only",
    FaultKind.CUT_WHILE_SILENT: "a gateway ended a call that was silent",
}


class Sender:
    """Shared by all of a solver's calls."""

    def __init__(
        self, endpoint: Endpoint, timeout: float, stream: bool, notify: Callable[[str], None]
    ) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._notify = notify
        self._stream = self._told_to = stream
        self._asks_for_usage = True
        self._may_switch = True

    async def send(self, arguments: Mapping[str, Any]) -> Exchange:
        """Raises `Fault`."""
        stream: dict[str, Any] = {"stream": True} if self._stream else {}
        if stream and self._asks_for_usage:
            stream["stream_options"] = {"include_usage": True}
        try:
            return await send(self._endpoint, {**arguments, **stream}, self._timeout)
        except Fault as fault:
            if not self._adapt(fault, stream):
                raise
        return await self.send(arguments)

    def _adapt(self, fault: Fault, tried: Mapping[str, Any]) -> bool:
        """Whether the call should now be sent in another way."""
        refused = fault.kind in (FaultKind.REFUSED, FaultKind.NEEDS_STREAMING)
        if not tried and fault.kind in _REASONS and self._may_switch:
            if not self._stream:
                self._notify(f"Streaming from now on: {_REASONS[fault.kind]}")
            self._stream = True
        elif refused and "stream_options" in tried and "stream_options" in str(fault):
            self._asks_for_usage = False
        elif refused and tried and "stream" in str(fault).lower() and not self._told_to:
            self._stream = self._may_switch = False
        else:
            return False
        return True
