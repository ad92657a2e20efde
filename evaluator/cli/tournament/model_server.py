"""Starts an entry's server, waits until it is ready, and stops it."""

import json
import os
import re
import select
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from evaluator import folders
from evaluator.cli.terminal import one_line, print_err
from evaluator.config import ModelEntry
from evaluator.errors import EvaluatorError
from evaluator.solvers.locality import is_local, server_root

_POLL_SECONDS = 0.1
_CLOSING_SECONDS = 2
"""How long a server that was stopped a moment ago may still hold its port."""


class StartError(EvaluatorError):
    """One entry's server is not to be had. The other entries go on."""


@dataclass(frozen=True)
class Launch:
    entry: ModelEntry
    api_base: str | None
    folder: Path
    """Where the commands run."""

    @property
    def health_url(self) -> str | None:
        usual = f"{server_root(self.api_base)}/health" if self.api_base else None
        return self.entry.health_url or usual

    @property
    def log(self) -> Path:
        name = re.sub(r"[^\w.-]", "_", self.entry.name)[:60]
        return folders.home() / "logs" / f"{name}.log"


@contextmanager
def running(launch: Launch) -> Iterator[None]:
    """Raises `StartError`."""
    entry = launch.entry
    if entry.start and (address := _taken(launch)):
        raise StartError(
            f"something already answers at {address}, and would be measured in its place. "
            "Stop that, or give this entry another port."
        )
    with ExitStack() as stack:
        supervisor = stack.enter_context(_supervised(launch)) if entry.start or entry.stop else None
        if entry.start or entry.health_url:
            print_err(f"{entry.name}: waiting for {launch.health_url}", "dim")
            _await_health(launch, supervisor)
        yield
    if entry.start and (address := _taken(launch)):
        print_err(f"{entry.name} still answers at {address}. Give it a stop command.", "yellow")


@contextmanager
def _supervised(launch: Launch) -> Iterator["subprocess.Popen[bytes]"]:
    reading, writing = os.pipe()
    with open(reading, "rb") as theirs, open(writing, "wb", buffering=0) as lifeline:  # noqa: PTH123
        try:
            launch.log.parent.mkdir(parents=True, exist_ok=True)
            with launch.log.open("wb") as log:
                supervisor = subprocess.Popen(
                    [sys.executable, "-P", str(Path(__file__).with_name("supervisor.py"))],
                    cwd=launch.folder,
                    stdin=theirs,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    start_new_session=True,
                )
        except OSError as error:
            raise StartError(f"cannot use {error.filename}: {error.strerror}.") from None
        with supervisor:
            try:
                commands = {"start": launch.entry.start, "stop": launch.entry.stop}
                lifeline.write(json.dumps(commands).encode() + b"\n")
                yield supervisor
            finally:
                lifeline.close()
                with suppress(subprocess.TimeoutExpired):
                    supervisor.wait(_CLOSING_SECONDS)
                if supervisor.poll() is None:
                    print_err(f"{launch.entry.name}: waiting for its server to stop", "dim")
                supervisor.wait()


def _await_health(launch: Launch, supervisor: "subprocess.Popen[bytes] | None") -> None:
    entry = launch.entry
    deadline = time.monotonic() + entry.start_timeout
    reports = [supervisor.stdout] if supervisor and supervisor.stdout else []
    with httpx.Client(timeout=5, trust_env=not is_local("", launch.health_url)) as client:
        while not _is_ready(launch, client):
            for pipe in select.select(reports, [], [], _POLL_SECONDS)[0]:
                # A command that ends well may have left a server in the background.
                if (code := pipe.readline().strip().decode()) != "0":
                    raise StartError(f"its start command ended with code {code}.{_said(launch)}")
                reports = []
            if time.monotonic() > deadline:
                raise StartError(
                    f"{launch.health_url} was not ready within its start_timeout of "
                    f"{entry.start_timeout:g} s.{_said(launch) if entry.start else ''}"
                )


def _is_ready(launch: Launch, client: httpx.Client) -> bool:
    try:
        response = client.get(launch.health_url or "")
    except httpx.HTTPError:
        return False
    except (httpx.InvalidURL, UnicodeError):
        raise StartError(f"{launch.health_url} is not a URL.") from None
    # A server that has no /health, or wants a key for it, is ready once it answers at all.
    return response.is_success if launch.entry.health_url else not response.is_server_error


def _taken(launch: Launch) -> str | None:
    """An address of the entry's at which something listens."""
    local = launch.api_base if is_local("", launch.api_base) else None
    deadline = time.monotonic() + _CLOSING_SECONDS
    for url in dict.fromkeys(filter(None, (launch.health_url, local))):
        with suppress(OSError, ValueError):
            parts = urlsplit(url)
            address = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
            while True:
                socket.create_connection(address, timeout=2).close()
                if time.monotonic() > deadline:
                    return f"{address[0]}:{address[1]}"
                time.sleep(_POLL_SECONDS)
    return None


def _said(launch: Launch) -> str:
    with suppress(OSError), launch.log.open("rb") as log:
        log.seek(max(0, launch.log.stat().st_size - 4096))
        if lines := log.read().decode(errors="replace").strip().splitlines():
            return f" It last said: {one_line(lines[-1], 200)} (all of it is in {launch.log})."
    return " It printed nothing."
