"""One sandbox: put files in, run commands one after another, read files out.

A shell inside takes the commands over a socket, so that compiling and testing share one
folder and one budget.
"""

import fcntl
import logging
import math
import os
import posixpath
import select
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox.backend import SandboxBackend
from evaluator.sandbox.processes import set_niceness
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import SandboxSpec
from evaluator.sandbox.starvation import Starvation
from evaluator.text import without_surrogates
from evaluator.verdict import Status

_POLL_SECONDS = 0.05
_FROZEN_SECONDS = 0.5
"""To oversleep by so much is the only trace that a frozen machine or container leaves."""
_FORK_AGAIN_SECONDS = 60
_KILLED = 128 + signal.SIGKILL

_log = logging.getLogger(__name__)
_cannot_fork: dict[SandboxBackend, float] = {}
"""When each back end last failed to."""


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
        backend: SandboxBackend,
        spec: SandboxSpec,
        limits: Limits,
        name: str = "task",
        stop: threading.Event | None = None,
    ) -> None:
        self._backend, self._spec, self._limits, self._stop = backend, spec, limits, stop
        self._work = f"work/{name}"
        self._printed = 0
        self._closing = ExitStack()
        self.should_pause: Callable[[], bool] = lambda: False
        """Asked at each poll. Time in a pause is not counted."""

    def __enter__(self) -> Self:
        try:
            self.forked = self._start_as_fork()
            if not self.forked:
                self._start(replace(self._spec, warm=None))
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

    @property
    def starvation(self) -> Starvation:
        return self._monitor.starvation

    def set_niceness(self, niceness: int) -> None:
        """As far as this process is allowed to. What runs inside cannot go below it."""
        set_niceness(self._shell.process.pid, niceness)

    def renew_budget(self) -> None:
        """Time and output count from now."""
        self._monitor.restart()
        self._printed = 0

    def output_path(self, name: str) -> str:
        """A path outside the working folder, for build products and reports."""
        return f"{self.root}/out/{name}"

    def write(self, files: Mapping[str, str | bytes]) -> None:
        folders: dict[str, dict[str, bytes]] = defaultdict(dict)
        for path, content in files.items():
            folder, slash, name = path.rpartition("/")
            data = without_surrogates(content).encode() if isinstance(content, str) else content
            folders[folder + slash][name] = data
        for folder, named in folders.items():
            try:
                self._files.write_in(self._inside(folder), named)
            except OSError:
                if self._instance.disk_is_full():
                    raise LimitExceededError(Status.DISK_LIMIT, "") from None
                raise

    def read(self, path: str) -> bytes | None:
        return self._files.read(self._inside(path), self._limits.output_mb << 20)

    def checksum(self, path: str) -> bytes | None:
        """None unless it is a regular file that could fit on the sandbox's disk."""
        return self._files.checksum(self._inside(path), self._limits.disk_mb << 20)

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return (self.read(path) or b"").decode(errors="replace")

    def files(self, folder: str = ".") -> list[str]:
        return self._files.files(self._inside(folder))

    def run(self, *words: str | Path, env: Mapping[str, str] | None = None) -> CommandResult:
        """Raises LimitExceededError, after which everything inside is dead."""
        self._shell.start_command(self.folder, list(map(str, words)), env or {})
        output = bytearray()
        result = self._wait(output)
        self._monitor.resume()
        text = output.decode(errors="replace")
        if isinstance(result, Status):
            self._instance.kill()
            raise LimitExceededError(result, text)
        return CommandResult(result, text)

    def _inside(self, path: str) -> str:
        whole = posixpath.normpath(posixpath.join(self.folder, path))
        inside = whole.startswith(top := f"{self.root}/")
        return whole.removeprefix(top) if inside else posixpath.relpath(whole, self.root)

    def _wait(self, output: bytearray) -> int | Status:
        waiting = select.poll()
        waiting.register(self._shell.control, select.POLLIN)
        waiting.register(self._shell.output, select.POLLIN)
        due = time.monotonic() + _POLL_SECONDS
        while True:
            ready = dict(waiting.poll(max(0.0, due - time.monotonic()) * 1000))
            frozen = time.monotonic() > due + _FROZEN_SECONDS
            if not self._drain(output):
                return Status.OUTPUT_LIMIT
            if self._shell.control.fileno() in ready:
                if frozen:
                    self._monitor.poll(frozen, self._shell.stops_itself.is_set())
                return Status.DISK_LIMIT if self._instance.disk_is_full() else self._exit_code()
            if self._stop and self._stop.is_set():
                raise StoppedError
            if time.monotonic() >= due:
                used = time.thread_time()
                if over := self._poll(frozen):
                    return over
                # A large tree is slow to read: spend at most a fifth of the time on it.
                due = time.monotonic() + max(_POLL_SECONDS, 4 * (time.thread_time() - used))

    def _poll(self, frozen: bool) -> Status | None:
        if self._instance.disk_is_full():
            return Status.DISK_LIMIT
        if over := self._monitor.poll(frozen, self._shell.stops_itself.is_set()):
            return over
        if self.should_pause():
            self._monitor.pause()
        else:
            self._monitor.resume()
        return None

    def _drain(self, output: bytearray) -> bool:
        for chunk in self._shell.printed():
            output += chunk
            self._printed += len(chunk)
            if self._printed > self._limits.output_mb << 20:
                return False
        return True

    def _exit_code(self) -> int:
        with suppress(ConnectionError, ValueError):
            return int(self._shell.control.recv(64))
        if self._instance.killed_from_outside():
            raise SetupError("A sandbox was killed from outside; is the machine out of memory?")
        return _KILLED

    def _hold_mounts(self) -> None:
        """A shared lock on each folder tells whoever prunes the cache that it is in use."""
        for mount in self._spec.mounts:
            with suppress(OSError):
                descriptor = os.open(mount.path, os.O_RDONLY | os.O_DIRECTORY)
                self._closing.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)

    def _start_as_fork(self) -> bool:
        """Only the plainest kind of sandbox is forked, and only where the machine allows it."""
        spec = self._spec
        if not spec.warm or spec.network or spec.needs_tmp or spec.watch_stops:
            return False
        if time.monotonic() - _cannot_fork.get(self._backend, -math.inf) < _FORK_AGAIN_SECONDS:
            return False
        for _ in range(2):  # A server that has just been killed is replaced.
            try:
                self._start(spec)
            except OSError as error:
                _log.info("A sandbox could not be forked: %s", error)
                self._closing.close()
            else:
                return True
        _cannot_fork[self._backend] = time.monotonic()
        return False

    def _start(self, spec: SandboxSpec) -> None:
        self._hold_mounts()
        self._shell = Shell()
        self._closing.callback(self._shell.close)
        started = self._backend.start(self._shell, spec, self._limits)
        self._instance = instance = self._closing.enter_context(started)
        self.root, self._files, self._monitor = instance.root, instance.files, instance.monitor
        self._files.make_folders("work", "out", "home", "temp")
        self._files.write_in(self._work, {})
