"""Starts the driver process, and calls it through a `multiprocessing` manager."""

import asyncio
import itertools
import multiprocessing
import os
import pickle
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from evaluator.errors import InputError, SetupError
from evaluator.exercise import Exercise
from evaluator.grading.ray import environment
from evaluator.grading.version import worker_version
from evaluator.threads import in_thread

LOCAL = "local"
_PROBE_SECONDS = 5
_EXIT_SECONDS = 10


@dataclass(frozen=True)
class Node:
    id: str
    host: str = field(compare=False)
    cores: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return f"{self.host} (node {self.id[:8]})"


@dataclass(frozen=True)
class Placement:
    """Where Ray may run a task."""

    excluded: frozenset[Node] = frozenset()
    only: Node | None = None
    """A task for one node reserves no core, so it doesn't wait behind that node's tests."""

    def allows(self, node: Node) -> bool:
        return node not in self.excluded and self.only in (None, node)


Answer = tuple[Node, bytes | str]
"""The node that ran a task, and what `worker.execute` returned there."""


@dataclass(frozen=True)
class DriverSettings:
    address: str
    cores: int
    """Of a local Ray."""
    build: str
    folder: Path
    authkey: bytes

    @property
    def socket(self) -> str:
        return str(self.folder / "driver")


class _Manager(BaseManager):
    cluster: Any


_Manager.register("cluster")


class DriverConnection:
    def __init__(self, address: str, cores: int) -> None:
        self._address = address
        self._tickets = itertools.count()
        self._reaped = False
        # Not under TMPDIR, which may be too long a path for sockets.
        folder = Path(tempfile.mkdtemp(prefix="evaluator-ray-", dir="/tmp"))
        build = worker_version()
        self._settings = DriverSettings(address, cores, build, folder, secrets.token_bytes())
        env = environment.for_starting(folder) if address == LOCAL else environment.for_joining()
        self._pipe, theirs = multiprocessing.Pipe()
        self._pipe.send(self._settings)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.driver", str(theirs.fileno())],
                env=env,
                # Ray puts the driver's folder on every worker's import path.
                cwd="/",
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._cluster = in_thread(self._connect)

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None

    async def nodes(self) -> list[Node]:
        """The living nodes that have cores."""
        nodes: list[Node] = await self._call("nodes")
        return nodes

    async def submit(self, placement: Placement, request: object, subject: object) -> Answer | None:
        """Runs one task. None if every node that could run it has left the cluster."""
        ticket = next(self._tickets)
        key = subject.digest if isinstance(subject, Exercise) else repr(subject)
        # Pickled here, so that only a worker of the same build opens them.
        payload = (pickle.dumps(request), key, pickle.dumps(subject))
        try:
            answer: Answer | None = await self._call("submit", ticket, placement, *payload)
        except asyncio.CancelledError:
            with suppress(SetupError):
                await self._call("cancel", ticket)
            raise
        return answer

    async def close(self) -> None:
        self._pipe.close()
        await asyncio.to_thread(self._reap, _EXIT_SECONDS if self._cluster.done() else 0)

    def _connect(self) -> Any:
        try:
            if not (problem := self._pipe.recv()):
                manager = _Manager(self._settings.socket, self._settings.authkey)
                manager.connect()
                return manager.cluster()
        except (EOFError, OSError):
            problem = "it did not let us in. Check it with `ray status`"
        self._reap(_EXIT_SECONDS)
        return self._error(f"cannot be used: {problem}")

    async def _call(self, method: str, *arguments: object) -> Any:
        if isinstance(cluster := await asyncio.shield(self._cluster), SetupError):
            raise cluster
        try:
            return await in_thread(lambda: getattr(cluster, method)(*arguments))
        except SetupError as error:
            raise self._error(f"could not finish a test run: {error}") from None
        except (EOFError, OSError):
            await asyncio.to_thread(self._reap, 0)
            raise self._error("has stopped answering. Bring it back, then resume") from None

    def _reap(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        # A local Ray's agents outlive a driver that crashed. Once only, as the id may be reused.
        if not self._reaped:
            self._reaped = True
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self._settings.folder, ignore_errors=True)

    def _error(self, problem: str) -> SetupError:
        return SetupError(f"The Ray cluster at {self._address} {problem}.")


def probe_port(address: str) -> None:
    """Tells in a moment what Ray takes long to find out."""
    host = port = None
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname:
            parts.hostname.encode("idna")
            host, port = parts.hostname, parts.port
    if not (host and port):
        raise InputError(f"--ray takes the head's HOST:PORT or `local`, not {address!r}.", "ray")
    try:
        socket.create_connection((host, port), _PROBE_SECONDS).close()
    except OSError as error:
        raise SetupError(
            f"The Ray cluster at {address} cannot be reached ({error}). Check it with `ray status`."
        ) from None
