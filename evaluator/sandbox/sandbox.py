"""One sandbox: put files in, run commands one after another, read files out.

A shell inside takes the commands over a socket, so that compiling and testing share one
tmpfs and one budget, and nothing is ever written to the host's disk.
"""

import json
import os
import posixpath
import select
import shlex
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox.bubblewrap import SCRATCH, Bubblewrap, SandboxSpec
from evaluator.sandbox.filesystem import SandboxFiles
from evaluator.sandbox.monitor import ResourceMonitor
from evaluator.verdict import Status

_POLL_SECONDS = 0.05
_KILLED = 128 + signal.SIGKILL
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True)
class CommandResult:
    code: int
    output: str
    """Standard output and error, interleaved."""


class LimitExceededError(Exception):
    def __init__(self, status: Status, output: str) -> None:
        super().__init__(status.value)
        self.status, self.output = status, output


class StoppedError(Exception):
    """The caller's `stop` event was set."""


class Sandbox:
    """Use it from one thread. Paths are relative to the working folder `work/NAME`."""

    def __init__(
        self,
        backend: Bubblewrap | None,
        view: SandboxSpec,
        limits: Limits,
        name: str = "task",
        stop: threading.Event | None = None,
    ) -> None:
        self._backend, self._view, self._limits, self._stop = backend, view, limits, stop
        self._work = f"work/{name}"
        self._printed = 0
        self._closing = ExitStack()
        self.root = SCRATCH

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException as error:
            self._closing.close()
            if isinstance(error, OSError):
                raise SetupError(f"The sandbox could not start: {error}") from error
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @property
    def folder(self) -> str:
        """The working folder, as commands see it."""
        return f"{self.root}/{self._work}"

    @property
    def seconds(self) -> float:
        return self._monitor.seconds_so_far()

    def renew_budget(self) -> None:
        """Time and output count from now."""
        self._monitor.restart()
        self._printed = 0

    def output_path(self, name: str) -> str:
        """A path outside the working folder, for build products and reports."""
        return f"{self.root}/out/{name}"

    def write(self, files: Mapping[str, str | bytes]) -> None:
        for path, content in files.items():
            data = content.encode(errors="replace") if isinstance(content, str) else content
            try:
                self._files.write(self._inside(path), data)
            except OSError:
                if self._files.is_full():
                    raise LimitExceededError(Status.DISK_LIMIT, "") from None
                raise

    def read(self, path: str) -> bytes | None:
        return self._files.read(self._inside(path), self._limits.output_mb << 20)

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return (self.read(path) or b"").decode(errors="replace")

    def files(self, folder: str = ".") -> list[str]:
        return self._files.files(self._inside(folder))

    def run(self, *words: str | Path, env: Mapping[str, str] | None = None) -> CommandResult:
        """Raises LimitExceededError, after which everything inside is dead."""
        assignments = [f"{name}={shlex.quote(value)}" for name, value in (env or {}).items()]
        command = " ".join([*assignments, shlex.join(map(str, words))])
        line = f"cd {shlex.quote(self.folder)} && {command} </dev/null >&2; echo $?\n"
        with suppress(ConnectionError):
            self._control.sendall(line.encode(errors="replace"))
        output = bytearray()
        result = self._wait(output)
        text = output.decode(errors="replace")
        if isinstance(result, Status):
            self._kill()
            raise LimitExceededError(result, text)
        return CommandResult(result, text)

    def _inside(self, path: str) -> str:
        return posixpath.relpath(posixpath.join(self.folder, path), self.root)

    def _wait(self, output: bytearray) -> int | Status:
        waiting = select.poll()
        waiting.register(self._control, select.POLLIN)
        waiting.register(self._output, select.POLLIN)
        due = time.monotonic() + _POLL_SECONDS
        while True:
            ready = dict(waiting.poll(max(0.0, due - time.monotonic()) * 1000))
            if not self._drain(output):
                return Status.OUTPUT_LIMIT
            if self._control.fileno() in ready:
                return Status.DISK_LIMIT if self._files.is_full() else self._exit_code()
            if self._stop and self._stop.is_set():
                raise StoppedError
            if (now := time.monotonic()) >= due:
                if over := Status.DISK_LIMIT if self._files.is_full() else self._monitor.poll():
                    return over
                # A large tree is slow to read: spend at most a fifth of the time on it.
                due = now + max(_POLL_SECONDS, 5 * (time.monotonic() - now))

    def _drain(self, output: bytearray) -> bool:
        with suppress(BlockingIOError):
            while chunk := os.read(self._output, 1 << 16):
                output += chunk
                self._printed += len(chunk)
                if self._printed > self._limits.output_mb << 20:
                    return False
        return True

    def _exit_code(self) -> int:
        with suppress(ConnectionError, ValueError):
            return int(self._control.recv(64))
        # Code inside can kill the shell, but only the host can kill bubblewrap itself.
        if self._backend and self._process.wait() < 0:
            raise SetupError("A sandbox was killed from outside; is the machine out of memory?")
        return _KILLED

    def _start(self) -> None:
        closing = self._closing
        if not self._backend:
            self.root = closing.enter_context(tempfile.TemporaryDirectory(prefix="evaluator-"))
        self._control, theirs = socket.socketpair()
        closing.enter_context(self._control)
        self._output, printing = os.pipe()
        closing.callback(os.close, self._output)
        os.set_blocking(self._output, False)
        os.fchmod(printing, 0o666)  # so that /dev/stderr opens under the sandbox's uid
        info, informing = os.pipe()
        with os.fdopen(info) as information:
            with theirs, os.fdopen(printing), os.fdopen(informing):
                backend = (
                    self._backend.command(self._view, self._limits, informing)
                    if self._backend
                    else []
                )
                self._process = subprocess.Popen(
                    [*backend, "/bin/sh"],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=printing,
                    pass_fds=[informing] if backend else [],
                    env=self._environment(),
                    cwd="/",
                    start_new_session=True,
                )
            self._init: int | None = None
            closing.callback(self._kill)
            self._greet()
            pid = json.load(information)["child-pid"] if backend else self._process.pid
        if self._backend:
            self._init = os.pidfd_open(pid)
            self._files = SandboxFiles(f"/proc/{pid}/root{SCRATCH}", self._backend.uid())
            self._monitor = ResourceMonitor(Path(f"/proc/{pid}/root/proc"), self._limits)
        else:
            self._files = SandboxFiles(self.root, None)
            self._monitor = ResourceMonitor(Path("/proc"), self._limits, session=pid)
        closing.callback(self._files.close)
        for folder in (self._work, "out", "home", "temp"):
            self._files.make_folder(folder)
        if self._backend:
            for path, text in self._backend.own_files(self._view).items():
                self._files.write(path, text.encode())

    def _greet(self) -> None:
        # The meter gives the verdicts; these hold until its next poll. Shells differ on the flag.
        most = 2 * self._limits.processes
        backstop = f"ulimit -u {most} || ulimit -p {most};" if self._backend else ""
        setup = f"{{ umask 022; ulimit -c 0; {backstop} echo 1000 >/proc/self/oom_score_adj; }}"
        with suppress(ConnectionError):
            self._control.sendall(f"{setup} 2>/dev/null; echo\n".encode())
            if self._control.recv(1):
                return
        self._process.wait()
        complaint = bytearray()
        self._drain(complaint)
        raise OSError(" ".join(complaint.decode(errors="replace").split()))

    def _environment(self) -> dict[str, str]:
        return {
            "PATH": ":".join([*map(str, self._view.path), *_SYSTEM_PATH]),
            "HOME": f"{self.root}/home",
            "TMPDIR": f"{self.root}/temp",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "NO_COLOR": "1",
            **self._view.env,
        }

    def _kill(self) -> None:
        """Returns when everything inside is dead: a namespace's init is the last to go."""
        if self._init is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._init, signal.SIGKILL)
            os.close(self._init)
            self._init = None
        elif self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
