"""A shell among the host's processes, in a folder on the host's disk, under `supervisor.py`."""

import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from evaluator.limits import Limits
from evaluator.sandbox.backend import Instance
from evaluator.sandbox.disk import DiskMeter
from evaluator.sandbox.filesystem import SandboxFiles
from evaluator.sandbox.forking import SUPERVISOR, server_for
from evaluator.sandbox.monitor import ResourceMonitor
from evaluator.sandbox.processes import descendants
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import SandboxSpec, environment


class Supervised:
    def __init__(self, shell: Shell, stack: ExitStack) -> None:
        self._shell, self._stack = shell, stack
        self.folder = Path(tempfile.mkdtemp(prefix="evaluator-")).resolve()
        self.root = self.folder / "box"
        self.shared_memory = self.folder / "shm"
        for each in (self.root, self.shared_memory):
            each.mkdir()
            stack.callback(self._remove_if_unused, each)
        self.channel, self._their_channel = socket.socketpair()
        stack.enter_context(self.channel)
        stack.enter_context(self._their_channel)

    def spawn(self, spec: SandboxSpec, program: bytes, ruleset: int = -1, first: str = "") -> None:
        """`first` is Python code to run before the shell is confined."""
        with self._their_channel:
            channel = self._their_channel.fileno()
            passed = [each for each in (channel, ruleset) if each >= 0]
            if spec.warm:
                request = {
                    "supervise": (str(self.folder), program, first),
                    "env": environment(spec, str(self.root)),
                }
                self._shell.fork(server_for(Supervised, spec), request, passed)
            else:
                words = [sys.executable, "-I", "-S", "-c", SUPERVISOR, str(channel)]
                words += [str(self.folder), program.hex(), str(ruleset), first]
                self._shell.spawn(words, spec, str(self.root), passed)
        self._stack.callback(self._shell.process.wait)
        self._stack.callback(self.channel.close)

    def processes(self) -> list[int]:
        return descendants(self._shell.process.pid)

    def instance(self, limits: Limits) -> Instance:
        # The monitor gives the verdicts; these hold until its next poll. The kernel counts all of
        # the user's threads, so those that the host has now are allowed for.
        threads = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        most = threads + 2 * max(limits.processes, Limits.processes)
        self._shell.await_start(most, limits.disk_mb << 20)
        files = self._stack.enter_context(closing(SandboxFiles(str(self.root), None)))
        monitor = ResourceMonitor(Path("/proc"), limits, self.processes)
        disk = DiskMeter(self.folder, limits.disk_mb << 20, self.processes)
        return Instance(str(self.root), files, monitor, self._kill, disk.is_full)

    def _kill(self) -> None:
        with suppress(ConnectionError):
            self.channel.sendall(b".")
            self.channel.recv(1)

    def _remove_if_unused(self, inner: Path) -> None:
        """A supervisor that started has removed it all."""
        with suppress(OSError):
            inner.rmdir()
            self.folder.rmdir()


@contextmanager
def supervised(shell: Shell) -> Iterator[Supervised]:
    with ExitStack() as stack:
        yield Supervised(shell, stack)
