"""The shell inside a sandbox. It takes commands over a socket and prints to a pipe.

It is `sh`, or a fork of a warm interpreter.
"""

import marshal
import os
import resource
import select
import shlex
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

from evaluator.sandbox.forking import Child, ForkServer
from evaluator.sandbox.spec import SandboxSpec, environment
from evaluator.sandbox.stops import watching

_COMPLAINT_SECONDS = 5
_SETUP = "umask 022; ulimit -c 0; echo 1000 >/proc/self/oom_score_adj;"


class Shell:
    process: "subprocess.Popen[bytes] | Child"

    def __init__(self) -> None:
        self.control, self._their_control = socket.socketpair()
        self.output, their_output = os.pipe()
        self._their_output = os.fdopen(their_output, "wb", buffering=0)
        os.set_blocking(self.output, False)
        os.fchmod(their_output, 0o666)  # so that /dev/stderr opens under the sandbox's uid
        self.stops_itself = threading.Event()
        """Set, under `watch_stops`, once it has done what can stop a process."""
        self._server: ForkServer | None = None
        self._closing = ExitStack()

    def spawn(
        self, wrapper: Sequence[str], spec: SandboxSpec, root: str, pass_fds: Sequence[int] = ()
    ) -> None:
        """`wrapper` is the command that confines the shell."""

        def start() -> None:
            self.process = subprocess.Popen(
                [*wrapper, "/bin/sh"],
                stdin=self._their_control.fileno(),
                stdout=self._their_control.fileno(),
                stderr=self._their_output,
                pass_fds=pass_fds,
                env=environment(spec, root),
                cwd="/",
                start_new_session=True,
            )

        with self._their_control, self._their_output:
            if spec.watch_stops:
                self._closing.enter_context(watching(start, self.stops_itself))
            else:
                start()

    def fork(
        self, server: ForkServer, request: dict[str, Any], pass_fds: Sequence[int] = ()
    ) -> list[int]:
        """Gives the descriptors that the new process hands back. They close with the shell."""
        self._server = server
        with self._their_control as control, self._their_output as output:
            server.fork(request, [control.fileno(), output.fileno(), *pass_fds])
        pid, descriptors, _, _ = socket.recv_fds(self.control, 10, 3, socket.MSG_CMSG_CLOEXEC)
        for each in descriptors:
            self._closing.callback(os.close, each)
        if not descriptors:
            self._complain()
        self.process = Child(int(pid), descriptors[0])
        return descriptors[1:]

    def await_start(self, processes: int, file_bytes: int | None = None) -> None:
        """Sets the kernel's limits. Raises `OSError` with the wrapper's complaint."""
        limits = {resource.RLIMIT_NPROC: processes}
        # Shells differ on the flag.
        setup = f"{_SETUP} ulimit -u {processes} || ulimit -p {processes};"
        if file_bytes is not None:
            limits[resource.RLIMIT_FSIZE] = file_bytes
            setup += f" ulimit -f {file_bytes // 512};"
        self._send(limits if self._server else f"{{ {setup} }} 2>/dev/null; echo")
        with suppress(ConnectionError):
            if self.control.recv(1):
                return
        self._complain()

    def start_command(self, folder: str, words: list[str], env: Mapping[str, str]) -> None:
        """Its exit code comes over `control`."""
        if self._server:
            self._send((folder, words, dict(env)))
            return
        assignments = [f"{name}={shlex.quote(value)}" for name, value in env.items()]
        command = " ".join([*assignments, shlex.join(words)])
        self._send(f"cd {shlex.quote(folder)} && {command} </dev/null >&2; echo $?")

    def printed(self) -> Iterator[bytes]:
        """What is waiting in the pipe."""
        with suppress(BlockingIOError):
            while chunk := os.read(self.output, 1 << 16):
                yield chunk

    def kill_group(self) -> None:
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        self._closing.close()
        for each in (self.control, self._their_control, self._their_output):
            each.close()
        os.close(self.output)

    def _send(self, message: object) -> None:
        if isinstance(message, str):
            data = f"{message}\n".encode(errors="replace")
        else:
            data = len(body := marshal.dumps(message)).to_bytes(4) + body  # type: ignore[arg-type]
        with suppress(ConnectionError):
            self.control.sendall(data)

    def _complain(self) -> NoReturn:
        # The wrapper may close the socket before it has printed why.
        waiting = select.poll()
        waiting.register(self.output, select.POLLHUP)
        waiting.poll(_COMPLAINT_SECONDS * 1000)
        raise OSError(" ".join(b"".join(self.printed()).decode(errors="replace").split()))
