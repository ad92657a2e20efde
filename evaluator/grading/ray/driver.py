"""The Ray driver, a process of its own, which submits the service's calls as tasks.

The service can't be the driver: Ray ends a driver whose cluster has died, and a local Ray would
inherit the service's provider keys.
"""

import logging
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.managers import BaseManager
from typing import Any

import ray
from cachetools import LRUCache, cached
from ray.exceptions import AuthenticationError, RayError, TaskUnschedulableError

from evaluator.errors import SetupError
from evaluator.grading.ray.connection import LOCAL, Answer, DriverSettings, Node, Placement

_NODE_LABEL = "ray.io/node-id"
_RETRIES = 4
_START_SECONDS = 120
_SILENT_SECONDS = 15
_SMALLEST_OBJECT_STORE = 100 << 20


@ray.remote(max_retries=_RETRIES)
def grade(build: str, request: bytes, subject: bytes) -> tuple[str, str, bytes | str]:
    """Ray sends this by value, so a node with no evaluator, or any other, can still answer."""
    host = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call, unused-ignore]
    node = ray.get_runtime_context().get_node_id(), host
    try:
        from evaluator.grading.ray.worker import execute

        return *node, execute(build, request, subject)
    except ImportError as error:
        return *node, f"{error}: install the service's evaluator where `ray start` runs."
    except Exception as error:
        return *node, f"Its evaluator failed: {error!r:.300}"


@cached(LRUCache(1024), key=lambda key, _: key, lock=threading.Lock())
def _stored(key: str, subject: bytes) -> Any:
    """A node fetches an object from Ray's store once, however many tasks use it."""
    return ray.put(subject)


class Cluster:
    """The service calls these methods, each call in a thread of its own."""

    def __init__(self, build: str) -> None:
        self._build = build
        self._nodes = _living_nodes()
        self._cancelled: set[int] = set()

    def nodes(self) -> list[Node]:
        return self._nodes

    def submit(
        self, ticket: int, placement: Placement, request: bytes, key: str, subject: bytes
    ) -> Answer | None:
        """None if the call is cancelled, or every node that could run it has left."""
        try:
            task = grade.options(enable_task_events=False, **_options(placement)).remote(
                self._build, request, _stored(key, subject)
            )
            while not ray.wait([task], timeout=0.2)[0]:
                # Ray keeps a task that no node can run waiting for ever.
                if ticket in self._cancelled or not any(map(placement.allows, self._nodes)):
                    ray.cancel(task)
                    return None
            node, host, result = ray.get(task)
        except TaskUnschedulableError:
            return None
        except RayError as error:
            raise SetupError(_one_line(error)) from None
        finally:
            self._cancelled.discard(ticket)
        return Node(node, host), result

    def cancel(self, ticket: int) -> None:
        self._cancelled.add(ticket)

    def watch_nodes(self) -> None:
        while True:
            with suppress(Exception):
                self._nodes = _living_nodes()
                # Ray's calls hang while the head is silent. The alarm then ends this process.
                signal.alarm(_SILENT_SECONDS)
            time.sleep(1)


def _options(placement: Placement) -> dict[str, Any]:
    if placement.only:
        return {"num_cpus": 0, "label_selector": {_NODE_LABEL: placement.only.id}}
    excluded = ",".join(sorted(node.id for node in placement.excluded))
    return {"num_cpus": 1, "label_selector": {_NODE_LABEL: f"!in({excluded})"} if excluded else {}}


def _living_nodes() -> list[Node]:
    return [
        Node(node["NodeID"], node["NodeManagerAddress"], int(node["Resources"]["CPU"]))
        for node in ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
        if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
    ]


def _start_ray(settings: DriverSettings) -> None:
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    if settings.address != LOCAL:
        ray.init(settings.address, **quiet)
        return
    ray.init(
        LOCAL,
        num_cpus=settings.cores,
        # Stated, so that Ray doesn't look: finding a TPU makes it ask a metadata host.
        num_gpus=0,
        resources={"TPU": 0},
        include_dashboard=False,
        object_store_memory=_SMALLEST_OBJECT_STORE,
        _temp_dir=str(settings.folder / "ray"),
        **quiet,
    )


def _explain(error: Exception) -> str:
    if isinstance(error, AuthenticationError):
        return "the token is missing or wrong. Set RAY_AUTH_TOKEN_PATH as on the head"
    if "No node info found" in str(error.__cause__):
        return "this machine is no node of it. Join with `ray start --address ADDRESS --num-cpus 0`"
    return _one_line(error.__cause__ or error)


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:400].rstrip(".")


def _serve(service: Connection, settings: DriverSettings) -> None:
    """Sends the service None when ready, or else the reason, and serves until it hangs up."""
    signal.alarm(_START_SECONDS)
    try:
        _start_ray(settings)
        cluster = Cluster(settings.build)
    except Exception as error:
        service.send(_explain(error))
        return
    BaseManager.register("cluster", lambda: cluster)
    server = BaseManager(settings.socket, settings.authkey).get_server()
    for loop in (server.serve_forever, cluster.watch_nodes):
        threading.Thread(target=loop, daemon=True).start()
    service.send(None)
    service.poll(None)


def main(descriptor: str) -> None:
    service = Connection(int(descriptor))
    settings: DriverSettings = service.recv()
    try:
        _serve(service, settings)
    finally:
        # The service may have been killed, and then nobody else cleans up.
        shutil.rmtree(settings.folder, ignore_errors=True)
        # Ends this process and any Ray that it started. `ray.shutdown` takes a minute on a dead
        # cluster, and can't be called while other threads wait for tasks.
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
