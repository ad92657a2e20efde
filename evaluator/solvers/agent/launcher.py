"""Runs inside the sandbox, on the standard library alone: relays the model, starts the agent.

Arguments: the metering endpoint's socket (or nothing), the transcript's file, the shell script.
"""

import os
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

_CHUNK = 1 << 16


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(_CHUNK):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _join(client: socket.socket, address: str) -> None:
    with suppress(OSError), client, socket.socket(socket.AF_UNIX) as endpoint:
        endpoint.connect(address)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=_pump, args=(client, endpoint), daemon=True).start()
        _pump(endpoint, client)


def _relay(listener: socket.socket, address: str) -> None:
    while True:
        threading.Thread(target=_join, args=(listener.accept()[0], address), daemon=True).start()


def _launch(address: str, transcript: str, script: str) -> int:
    if address:
        listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        os.environ.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_BASE=f"{url}/v1")
        os.environ.update(ANTHROPIC_BASE_URL=url)
        threading.Thread(target=_relay, args=(listener, address), daemon=True).start()
    output, printing = os.pipe()
    with Path(os.environ["EVALUATOR_PROMPT_FILE"]).open("rb") as prompt:
        agent = subprocess.Popen(
            ["/bin/sh", "-c", "--", script], stdin=prompt, stdout=printing, stderr=printing
        )
    # The file outlasts a stop; the sandbox's own output has the size limit.
    with Path(transcript).open("wb", buffering=0) as file:
        # A child that the agent leaves behind may go on printing.
        leave = float("inf")
        while time.monotonic() < leave:
            ended = agent.poll() is not None
            if ended:
                leave = min(leave, time.monotonic() + 1)
            if select.select([output], [], [], 0 if ended else 0.05)[0]:
                data = os.read(output, _CHUNK)
                file.write(data)
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
            elif ended:
                break
    return agent.returncode if agent.returncode >= 0 else 128 - agent.returncode


if __name__ == "__main__":
    os._exit(_launch(*sys.argv[1:]))
