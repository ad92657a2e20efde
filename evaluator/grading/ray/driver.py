"""The one process that talks to Ray: it passes the service's calls to an actor on each node.

Ray ends a driver whose cluster has died, and so the service cannot be the driver itself.
"""

import asyncio
import logging
import os
import pickle
import shutil
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import (
    ActorUnschedulableError,
    AuthenticationError,
    RayActorError,
    RayError,
    RayTaskError,
)
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from evaluator.errors import SetupError
from evaluator.grading.ray.actor import WorkerActor
from evaluator.grading.ray.messages import (
    LOCAL,
    Call,
    CallResult,
    Cancel,
    Heartbeat,
    NodeInfo,
    WorkerLostError,
    receive,
    send,
)
from evaluator.sandbox import SandboxChoice

_SMALLEST_OBJECT_STORE = 100 << 20


class Relay:
    def __init__(self, writer: asyncio.StreamWriter, sandbox: SandboxChoice, build: str) -> None:
        self._writer, self._sandbox, self._build = writer, sandbox, build
        self._actor_class: Any = ray.remote(WorkerActor)
        self._actors: dict[str, Any] = {}
        self._calls: dict[int, asyncio.Task[None]] = {}

    def take(self, message: object) -> None:
        if isinstance(message, Call):
            task = self._calls[message.number] = asyncio.create_task(self._answer(message))
            task.add_done_callback(lambda _: self._calls.pop(message.number))
        elif isinstance(message, Cancel) and message.number in self._calls:
            self._calls[message.number].cancel()

    async def _answer(self, call: Call) -> None:
        try:
            result = await self._ask(call)
        except RayTaskError as error:
            result = SetupError(f"Its evaluator failed: {_last_line(error)}")
        except ActorUnschedulableError:
            result = SetupError("It was lost: it has left the cluster.")
        except RayError as error:
            result = WorkerLostError(_last_line(error))
            if isinstance(error, RayActorError) and "No module named" in str(error):
                result = SetupError("Install evaluator in the environment that runs `ray start`.")
        except Exception as error:
            result = SetupError(f"Ray failed: {_last_line(error)}")
        send(self._writer, CallResult(call.number, result))

    async def _ask(self, call: Call) -> object:
        actor = self._actor(call.node)
        promise = actor.call.remote(self._build, call.method, call.arguments)
        try:
            answer = await promise
        except asyncio.CancelledError:
            ray.cancel(promise)
            raise
        except RayError as error:
            if not isinstance(error, RayTaskError) and self._actors.get(call.node) is actor:
                del self._actors[call.node]
            raise
        if isinstance(answer, str):
            return SetupError(
                f"It has evaluator build {answer} and the service {self._build}: "
                "install the same on both."
            )
        return pickle.loads(answer)

    def _actor(self, node: str) -> Any:
        if node not in self._actors:
            # It reserves no core, or a second service would wait for ever for the first to end.
            self._actors[node] = self._actor_class.options(
                num_cpus=0,
                max_concurrency=10_000,
                enable_task_events=False,
                scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
            ).remote(self._sandbox)
        return self._actors[node]


def _last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1].strip()[:300]


def _start(address: str, cores: int, scratch: str) -> None:
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    if address != LOCAL:
        ray.init(address, **quiet)
        return
    ray.init(
        LOCAL,
        num_cpus=cores,
        # Stated, so that Ray doesn't look: finding a TPU makes it ask a metadata host.
        num_gpus=0,
        resources={"TPU": 0},
        include_dashboard=False,
        object_store_memory=_SMALLEST_OBJECT_STORE,
        _temp_dir=scratch,
        # One actor does all the work, where Ray would start a process for each core.
        _system_config={"enable_worker_prestart": False, "prestart_worker_first_driver": False},
        **quiet,
    )


def _explained(error: Exception) -> str:
    if isinstance(error, AuthenticationError):
        return "the token is missing or wrong. Set RAY_AUTH_TOKEN_PATH as on the head"
    if "No node info found" in str(error.__cause__):
        return "this machine is no node of it. Join with `ray start --address ADDRESS --num-cpus 0`"
    return " ".join(str(error.__cause__ or error).split())[:400].rstrip(".")


def _send_heartbeats(loop: asyncio.AbstractEventLoop, writer: asyncio.StreamWriter) -> None:
    """In a thread, for it hangs when the head is gone. The service takes silence as death."""
    while True:
        with suppress(Exception):
            members = tuple(
                NodeInfo(node["NodeID"], node["NodeManagerAddress"], int(node["Resources"]["CPU"]))
                for node in ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
                if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
            )
            loop.call_soon_threadsafe(send, writer, Heartbeat(members))
        time.sleep(1)


async def _serve(
    address: str, sandbox: SandboxChoice, build: str, cores: int, scratch: str
) -> None:
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=os.dup(0)))
    # Ray's own processes must not hold the socket open, or our death would go unseen.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        _start(address, cores, scratch)
    except Exception as error:
        send(writer, _explained(error))
        return
    relay = Relay(writer, sandbox, build)
    arguments = (asyncio.get_running_loop(), writer)
    threading.Thread(target=_send_heartbeats, args=arguments, daemon=True).start()
    while message := await receive(reader):
        relay.take(message)


def main(address: str, sandbox: str, build: str, cores: str, scratch: str) -> None:
    try:
        asyncio.run(_serve(address, SandboxChoice(sandbox), build, int(cores), scratch))
    finally:
        # The service may have been killed, and then nobody else clears up.
        if address == LOCAL:
            ray.shutdown()
        shutil.rmtree(scratch, ignore_errors=True)
    # Leaving a cluster politely takes a minute when it is dead; it ends our actors anyway.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
