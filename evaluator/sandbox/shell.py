"""The shell inside a sandbox. It takes commands over a socket and prints to a pipe."""

import os
import select
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from evaluator.sandbox.spec import SandboxSpec
from evaluator.sandbox.stops import watching

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_COMPLAINT_SECONDS = 5
_SETUP = "umask 022; ulimit -c 0; echo 1000 >/proc/self/oom_score_adj;"


class Shell:
    process: "subprocess.Popen[bytes]"

    def __init__(self) -> None:
        self.control, self._their_control = socket.socketpair()
        self.output, their_output = os.pipe()
        self._their_output = os.fdopen(their_output, "wb")
        os.set_blocking(self.output, False)
        self.stops_itself = threading.Event()
        """Set, under `watch_stops`, once it has done what can stop a process."""
        self._closing = ExitStack()
        os.fchmod(their_output, 0o666)  # so that /dev/stderr opens under the sandbox's uid

    def spawn(
        self, wrapper: Sequence[str], spec: SandboxSpec, root: str, pass_fds: Sequence[int] = ()
    ) -> None:
        """`wrapper` is the command that confines the shell."""
        env = {
            "PATH": ":".join([*map(str, spec.path), *_SYSTEM_PATH]),
            "HOME": f"{root}/home",
            "TMPDIR": f"{root}/temp",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "NO_COLOR": "1",
            **spec.env,
        }

        def start() -> None:
            self.process = subprocess.Popen(
                [*wrapper, "/bin/sh"],
                stdin=self._their_control.fileno(),
                stdout=self._their_control.fileno(),
                stderr=self._their_output,
                pass_fds=pass_fds,
                env=env,
                cwd="/",
                start_new_session=True,
            )

        with self._their_control, self._their_output:
            if spec.watch_stops:
                self._closing.enter_context(watching(start, self.stops_itself))
            else:
                start()

    def await_start(self, setup: str = "") -> None:
        """Runs the commands in `setup`. Raises `OSError` with the wrapper's complaint."""
        with suppress(ConnectionError):
            self.control.sendall(f"{{ {_SETUP} {setup} }} 2>/dev/null; echo\n".encode())
            if self.control.recv(1):
                return
        # The wrapper may close the socket before it has printed why.
        waiting = select.poll()
        waiting.register(self.output, select.POLLHUP)
        waiting.poll(_COMPLAINT_SECONDS * 1000)
        raise OSError(" ".join(b"".join(self.printed()).decode(errors="replace").split()))

    def printed(self) -> Iterator[bytes]:
        """What is waiting in the pipe."""
        with suppress(BlockingIOError):
            while chunk := os.read(self.output, 1 << 16):
                yield chunk

    def kill_group(self) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        self._closing.close()
        for each in (self.control, self._their_control, self._their_output):
            each.close()
        os.close(self.output)
