"""The service's end of one connection to a cluster: a driver process and the calls in flight."""

import asyncio
import itertools
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from evaluator.errors import InputError, SetupError
from evaluator.grading.ray import environment
from evaluator.grading.ray.actor import build
from evaluator.grading.ray.messages import LOCAL, Call, CallResult, Cancel, Heartbeat, receive, send
from evaluator.sandbox import SandboxChoice

_KNOCK_SECONDS = 5
_START_SECONDS = 120
_SILENT_SECONDS = 15
_EXIT_SECONDS = 10


class ClusterError(SetupError):
    """The fault of the whole cluster, where another worker would not help."""


class DriverConnection:
    def __init__(
        self, address: str, sandbox: SandboxChoice, cores: int, on_roll: Callable[[Heartbeat], None]
    ) -> None:
        """`cores` is for a local Ray. `on_roll` gets an empty roll when the link ends."""
        self._address, self._on_roll = address, on_roll
        self._arguments = (address, str(sandbox), build(), str(cores))
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._settled = asyncio.Event()
        self._failure: Exception | None = None
        self._life = asyncio.create_task(self._live())

    @property
    def ended(self) -> bool:
        return self._failure is not None

    async def ready(self) -> None:
        await self._settled.wait()
        if self._failure:
            raise self._failure.with_traceback(None)

    async def call(self, node: str, method: str, *arguments: object) -> Any:
        await self.ready()
        number = next(self._numbers)
        send(self._writer, Call(number, node, method, pickle.dumps(arguments)))
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            result = await answer
        except asyncio.CancelledError:
            send(self._writer, Cancel(number))
            raise
        finally:
            del self._waiting[number]
        if isinstance(result, Exception):
            raise result
        return result

    async def close(self) -> None:
        if not self.ended:
            self._life.cancel()
        await asyncio.wait([self._life])

    async def _live(self) -> None:
        try:
            if self._address != LOCAL:
                await _probe_port(self._address)
            await self._drive()
        except InputError as error:
            self._end(error)
        except OSError as error:
            problem = str(error) or "no answer"
            self._end(self._error(f"cannot be reached ({problem}). Check it with `ray status`"))
        finally:
            self._end(self._error("has been disconnected"))

    async def _drive(self) -> None:
        ours, theirs = socket.socketpair()
        reader, self._writer = await asyncio.open_connection(sock=ours)
        # Not under TMPDIR, which may be too long a path for Ray's sockets.
        scratch = Path(tempfile.mkdtemp(prefix="evaluator-ray-", dir="/tmp"))
        local = self._address == LOCAL
        with theirs:
            driver = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.driver", *self._arguments, str(scratch)],
                env=environment.for_starting(scratch) if local else environment.for_joining(),
                # Ray puts the driver's folder on every worker's import path.
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        patience = _EXIT_SECONDS
        try:
            self._end(self._error(await self._listen(reader)))
            patience = 0
        finally:
            self._writer.close()
            await asyncio.to_thread(_reap, driver, patience, scratch)

    async def _listen(self, reader: asyncio.StreamReader) -> str:
        """Until the link fails. Gives the reason."""
        while True:
            try:
                async with asyncio.timeout(
                    _SILENT_SECONDS if self._settled.is_set() else _START_SECONDS
                ):
                    message = await receive(reader)
            except TimeoutError:
                message = None
            match message:
                case Heartbeat():
                    self._on_roll(message)
                    self._settled.set()
                case CallResult(number, result):
                    self._answer(number, result)
                case str():
                    return f"cannot be used: {message}"
                case _ if self._settled.is_set():
                    return "has stopped answering. Bring it back, then resume"
                case _:
                    return "did not let us in. Check it with `ray status`"

    def _answer(self, number: int, result: object) -> None:
        if (answer := self._waiting.get(number)) and not answer.done():
            answer.set_result(result)

    def _end(self, failure: Exception) -> None:
        if self.ended:
            return
        self._failure = failure
        self._settled.set()
        self._on_roll(Heartbeat(()))
        for number in self._waiting:
            self._answer(number, failure)

    def _error(self, problem: str) -> ClusterError:
        return ClusterError(f"The Ray cluster at {self._address} {problem}.")


async def _probe_port(address: str) -> None:
    """Tells in a moment what Ray takes long to find out."""
    host = port = None
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname:
            parts.hostname.encode("idna")
            host, port = parts.hostname, parts.port
    if not (host and port):
        raise InputError(f"--ray takes the head's HOST:PORT or `local`, not {address!r}.", "ray")
    async with asyncio.timeout(_KNOCK_SECONDS):
        _, writer = await asyncio.open_connection(host, port)
    writer.close()


def _reap(driver: subprocess.Popen[bytes], patience: float, scratch: Path) -> None:
    with suppress(subprocess.TimeoutExpired):
        driver.wait(patience)
    driver.kill()
    driver.wait()
    shutil.rmtree(scratch, ignore_errors=True)
