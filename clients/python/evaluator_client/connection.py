"""What the two clients share: how to reach a server, and when to try a lost connection again."""

import ipaddress
import json
import os
import time
from dataclasses import dataclass

import grpc

from evaluator_client import v1
from evaluator_client.errors import ServiceError

DEFAULT_ADDRESS = "127.0.0.1:50051"

_SAFE_TO_REPEAT = (
    "CreateRun",
    "GetRun",
    "ListRuns",
    "CancelRun",
    "ListTrials",
    "GetTrial",
    "CompareRuns",
    "ListSuites",
    "ListExercises",
    "GetExercise",
    "ApplyEdit",
    "GradeReply",
)
_RETRIES = {
    "name": [{"service": "evaluator.v1.EvaluatorService", "method": m} for m in _SAFE_TO_REPEAT],
    "retryPolicy": {
        "maxAttempts": 5,
        "initialBackoff": "0.2s",
        "maxBackoff": "2s",
        "backoffMultiplier": 2,
        "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"],
    },
}
_WORTH_ANOTHER_WATCH = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)
_CHANNEL_OPTIONS = (
    # A trial's transcripts can pass the default of 4 MiB.
    ("grpc.max_receive_message_length", 256 << 20),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Otherwise a new client inherits the back-off of an earlier one to the same address.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.service_config", json.dumps({"methodConfig": [_RETRIES]})),
)

_grpc_users: set[int] = set()
"""This process and its forebears, if they have opened a channel."""


def inherited_grpc() -> bool:
    return bool(_grpc_users - {os.getpid()})


@dataclass(frozen=True)
class Route:
    target: str
    credentials: grpc.ChannelCredentials | None
    """None is clear text."""

    @property
    def options(self) -> tuple[tuple[str, object], ...]:
        # A proxy from the environment would carry a call to loopback off this machine.
        return (*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(self.target))))

    def open(self) -> grpc.Channel:
        _grpc_users.add(os.getpid())
        if self.credentials:
            return grpc.secure_channel(self.target, self.credentials, self.options)
        return grpc.insecure_channel(self.target, self.options)

    def open_async(self) -> grpc.aio.Channel:
        _grpc_users.add(os.getpid())
        if self.credentials:
            return grpc.aio.secure_channel(self.target, self.credentials, self.options)
        return grpc.aio.insecure_channel(self.target, self.options)


def route(address: str, credentials: grpc.ChannelCredentials | None) -> Route:
    """TLS, unless the address is this machine's own or starts with `http://`."""
    port = address.rstrip("/").rpartition(":")[2]
    if (
        ":" in address
        and port.isdecimal()
        and int(port) > 65535
        and not address.startswith("unix:")
    ):
        # gRPC would take it modulo 65536, and call another port.
        raise ValueError(f"The port of {address} is over 65535.")
    scheme, _, target = address.partition("://")
    if scheme.lower() == "http":
        return Route(_with_port(target, 80), None)
    if scheme.lower() == "https":
        return Route(_with_port(target, 443), credentials or grpc.ssl_channel_credentials())
    if credentials or is_loopback(address) or address.startswith("unix:"):
        return Route(address, credentials)
    return Route(address, grpc.ssl_channel_credentials())


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0] or address
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def checked_token(token: str | None) -> str | None:
    """Without the line end that a token read from a file comes with."""
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("A token can hold only printable ASCII characters.")
    return token or None


def metadata(token: str | None) -> tuple[tuple[str, str], ...]:
    token = checked_token(token)
    return (("authorization", f"Bearer {token}"),) if token else ()


def _with_port(target: str, default: int) -> str:
    target = target.rstrip("/")
    return target if target.rpartition(":")[2].isdecimal() else f"{target}:{default}"


class WatchPosition:
    """How far a watch has come, and how long its connection has been lost."""

    PAUSE_SECONDS = 0.25

    def __init__(self, run_id: str, cursor: int, patience: float) -> None:
        self.request = v1.WatchRunRequest(run_id=run_id, cursor=cursor)
        self._patience = patience
        self._lost_at: float | None = None

    def advance(self, event: v1.WatchRunResponse) -> None:
        self.request.cursor = event.cursor
        self._lost_at = None

    def should_reconnect(self, error: ServiceError) -> bool:
        self._lost_at = self._lost_at or time.monotonic()
        waited = time.monotonic() - self._lost_at
        return error.code in _WORTH_ANOTHER_WATCH and waited < self._patience
