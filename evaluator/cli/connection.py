"""One way to the service, whether it is a server or lives in this process."""

import gc
import os
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc
from evaluator_client import Client, ServiceError
from evaluator_client.connection import route

from evaluator.cli import interrupts
from evaluator.errors import EvaluatorError, InputError
from evaluator.sandbox import SandboxChoice
from evaluator.spec.run_spec import SANDBOXES

_WRONG_INPUT = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.ALREADY_EXISTS,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
)
_GRACE_SECONDS = 3
"""Long enough to store replies that are about to land, and short enough for Ctrl-C."""


@dataclass(frozen=True)
class Target:
    """Where a command's work is done. All but `server` concern a local service."""

    server: str | None = None
    jobs: int | None = None
    no_sandbox: bool = False
    ray: str | None = None
    backend: str | None = None
    """The option `sandbox`."""

    @property
    def sandbox(self) -> SandboxChoice:
        return sandbox_choice(self.backend, self.no_sandbox)

    def command(self, name: str, run_id: str) -> str:
        """A command about a run, ready to be typed."""
        words = ["evaluator", name, run_id]
        if self.server:
            words += ["--server", self.server]
        if self.no_sandbox and name == "resume":
            words.append("--no-sandbox")
        if self.backend and not self.server and name == "resume":
            words += ["--sandbox", self.backend]
        if self.ray and name == "resume":
            words += ["--ray", self.ray]
        return " ".join(words)


def sandbox_choice(backend: str | None, no_sandbox: bool) -> SandboxChoice:
    if backend is None:
        return SandboxChoice.NONE if no_sandbox else SandboxChoice.AUTO
    if backend not in SANDBOXES:
        raise InputError(f"--sandbox is {backend!r}. Give one of: {', '.join(SANDBOXES)}.")
    if no_sandbox:
        raise InputError(f"--no-sandbox contradicts the sandbox {backend}. Give only one of them.")
    return SandboxChoice(backend)


@contextmanager
def connect(target: Target) -> Iterator[Client]:
    """A failed call leaves the block as an `EvaluatorError`."""
    if target.server == "":
        raise InputError("--server is empty. Give HOST:PORT, or leave it out to work locally.")
    if target.server and target.no_sandbox:
        raise InputError("The server chooses its sandbox: give --no-sandbox to `evaluator serve`.")
    if target.server and target.ray is not None:
        raise InputError("The server chooses where tests run: give --ray to `evaluator serve`.")
    interrupts.unwind_on_signals()
    with ExitStack() as stack:
        address = target.server
        if address is None:
            from evaluator.service.in_process import local_service
            from evaluator.service.server import ServerOptions

            gc.freeze()  # The last of the imports: see `main`.
            settings = ServerOptions(
                jobs=target.jobs,
                sandbox=target.sandbox,
                ray=target.ray,
                grace=_GRACE_SECONDS,
            )
            address = stack.enter_context(local_service(settings))
        try:
            yield stack.enter_context(_client(address) if target.server else Client(address))
        except ServiceError as error:
            raise _explained(error, address) from None


def _client(address: str) -> Client:
    try:
        route(address, None)
    except ValueError as error:
        raise InputError(f"--server: {error}") from None
    try:
        return Client(address, token=os.environ.get("EVALUATOR_TOKEN"), credentials=_authority())
    except ValueError as error:
        raise InputError(f"EVALUATOR_TOKEN: {error}") from None


def _authority() -> grpc.ChannelCredentials | None:
    if not (path := os.environ.get("EVALUATOR_TLS_CA")):
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        return grpc.ssl_channel_credentials(Path(path).read_bytes())
    except ssl.SSLError:
        raise InputError(f"EVALUATOR_TLS_CA: {path} holds no PEM certificate.") from None
    except OSError as error:
        raise InputError(f"EVALUATOR_TLS_CA: cannot read {path}: {error.strerror}.") from None


def _explained(error: ServiceError, address: str) -> EvaluatorError:
    if error.code is not grpc.StatusCode.UNAVAILABLE:
        return (InputError if error.code in _WRONG_INPUT else EvaluatorError)(str(error))
    details, way = str(error), route(address, _authority())
    reason, fix = details.rpartition(": ")[2].split(". ")[0], "Start one with `evaluator serve`."
    if "CERTIFICATE_VERIFY_FAILED" in details:
        reason = "its certificate is not trusted"
        fix = "Set EVALUATOR_TLS_CA to the file of the authority that signed it."
    elif "Hostname Verification" in details or "not in peer certificate" in details:
        reason, fix = "its certificate is for another name", "Use the name in the certificate."
    elif way.credentials and "handshake" in details.lower():
        reason = "it does not speak TLS"
        fix = f"To call it in clear, token and all, give --server http://{way.target}."
    elif not way.credentials and ("closed" in details or "reset" in details):
        fix = f"If it has TLS, set EVALUATOR_TLS_CA or give --server https://{way.target}."
    return EvaluatorError(f"Cannot reach a service at {address} ({reason}). {fix}")
