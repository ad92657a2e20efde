"""Starts and keeps the interpreters that fork sandboxes. `fork_server.py` is their program."""

import marshal
import os
import select
import signal
import socket
import subprocess
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from evaluator.sandbox.spec import SYSTEM_FILES, SandboxSpec, environment

SUPERVISOR = Path(__file__).with_name("supervisor.py").read_text("utf-8")
_SOURCE = Path(__file__).with_name("fork_server.py").read_text("utf-8")


class ForkServer:
    """It ends when this object does, or this process."""

    def __init__(self, wrapper: Sequence[str], spec: SandboxSpec) -> None:
        assert spec.warm
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        words = [spec.warm.python, "-S", "-c", _SOURCE, str(theirs.fileno()), str(spec.warm.folder)]
        with theirs:
            process = subprocess.Popen(
                [*wrapper, *words, " ".join(spec.warm.modules), SUPERVISOR, spec.warm.label],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                # Otherwise each fork would look up the C functions that it is the first to call.
                env={**environment(spec, "/nonexistent"), "LD_BIND_NOW": "1"},
                cwd="/",
                start_new_session=True,
            )
        if not self._socket.recv(1):
            self._socket.close()
            raise OSError(" ".join(process.communicate()[0].decode(errors="replace").split()))
        weakref.finalize(self, _close, self._socket, process).atexit = False

    @property
    def ended(self) -> bool:
        return _is_readable(self._socket.fileno(), 0)

    def fork(self, request: dict[str, Any], descriptors: Sequence[int]) -> None:
        socket.send_fds(self._socket, [marshal.dumps(request)], descriptors)


class Child:
    """A process that a server has forked, as far as `Popen` is needed."""

    def __init__(self, pid: int, handle: int) -> None:
        self.pid, self._handle = pid, handle

    def poll(self) -> int | None:
        return 0 if _is_readable(self._handle, 0) else None

    def wait(self) -> int:
        _is_readable(self._handle, None)
        return 0

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._handle, signal.SIGKILL)


_servers: LRUCache[object, ForkServer] = LRUCache(6)
_lock = threading.Lock()


def server_for(
    backend: object, spec: SandboxSpec, wrapper: Callable[[], Sequence[str]] = tuple
) -> ForkServer:
    """One that sees what the spec shows. Raises `OSError`."""
    shown = [str(mount.path) for mount in spec.mounts]
    outer = tuple(f"{path}/" for path in (*shown, *SYSTEM_FILES))
    hidden = [path for path in map(str, spec.hidden) if path.startswith(outer)]
    # A folder that is made anew under its old name is not the one that a server has mounted.
    folders = tuple((path, _identity(path)) for path in (*shown, *hidden))
    inherited = tuple(spec.env.items()), frozenset(os.sched_getaffinity(0))
    key = backend, spec.warm, spec.mounts, spec.path, inherited, folders
    with _lock:
        if not (server := _servers.get(key)) or server.ended:
            server = _servers[key] = ForkServer(wrapper(), spec)
        return server


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116
        return status.st_dev, status.st_ino
    return None


def _is_readable(descriptor: int, milliseconds: int | None) -> bool:
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    return bool(waiting.poll(milliseconds))


def _close(connection: socket.socket, process: "subprocess.Popen[bytes]") -> None:
    connection.close()
    threading.Thread(target=process.communicate, daemon=True).start()
