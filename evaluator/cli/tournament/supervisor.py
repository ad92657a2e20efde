"""A process that starts a model's server, and stops it when its own standard input closes.

The kernel closes that pipe however the tournament ends, so the server outlives not even `kill -9`.
It reads one line of JSON with the commands, and prints the exit code of `start` if that ends.
"""

import ctypes
import json
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_STOP_COMMAND_SECONDS = 60
_TERM_SECONDS = 10


def main() -> None:
    commands = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "linux":
        # A server that puts itself in the background then stays a descendant of this process.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(name, _leave)
    server = None
    try:
        server = _shell(commands["start"] or "true")
        _await_end_of_input(server)
    finally:
        _ignore_signals()
        try:
            if commands["stop"]:
                with suppress(subprocess.TimeoutExpired):
                    _shell(commands["stop"]).wait(_STOP_COMMAND_SECONDS)
        finally:
            _end_descendants(server)


def _leave(*_: object) -> None:
    _ignore_signals()
    sys.exit()


def _ignore_signals() -> None:
    # A handler, unlike SIG_IGN, is not handed down to the stop command.
    for name in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(name, lambda *_: None)


def _shell(command: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True
    )


def _await_end_of_input(server: "subprocess.Popen[bytes]") -> None:
    told = False
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        if not told and server.poll() is not None:
            told = True
            os.write(sys.stdout.fileno(), b"%d\n" % server.returncode)


def _end_descendants(server: "subprocess.Popen[bytes] | None") -> None:
    for name in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        found = psutil.Process().children(recursive=True)
        for process in found:
            with suppress(psutil.Error):
                process.send_signal(name)
        psutil.wait_procs(found, timeout=_TERM_SECONDS)
    if server and sys.platform != "linux":
        # Elsewhere an orphan is no longer a descendant, but it is still in the server's group.
        with suppress(OSError):
            os.killpg(server.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
