"""Sends each call to a node that agrees with the others, and to another if that one fails."""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any, cast

from evaluator.errors import SetupError
from evaluator.exercise import Exercise
from evaluator.grading.jobs import Job, PreparedExercise, RawResult
from evaluator.grading.ray.actor import Tools
from evaluator.grading.ray.connection import ClusterError, DriverConnection
from evaluator.grading.ray.messages import WorkerLostError
from evaluator.grading.ray.nodes import Node, Nodes
from evaluator.sandbox import SandboxChoice
from evaluator.toolchains import Progress

_log = logging.getLogger(__name__)

_MOST_LOSSES = 5
_EMPTY_SECONDS = 10


class RayBackend:
    def __init__(
        self, address: str, sandbox: SandboxChoice, progress: Progress, jobs: int | None
    ) -> None:
        self._address, self._sandbox, self._progress = address, sandbox, progress
        self._jobs = jobs
        self.slots = 0
        self._nodes = Nodes()
        self._connection: DriverConnection | None = None
        self._agreed: dict[str, str] = {}
        """Never revised: a run's conditions and the grader's memory rest on it."""
        self._versions: dict[frozenset[str], Tools] = {}

    async def start(self) -> None:
        await self._connected()
        self.slots = self._jobs or sum(node.info.cores for node in self._nodes.living.values())

    async def versions(self, languages: frozenset[str]) -> Mapping[str, str]:
        connection, versions = await self._connected(), dict[str, str]()
        for subject in [frozenset([name]) for name in sorted(languages)] or [frozenset()]:
            if subject not in self._versions:
                self._versions[subject] = await self._poll(connection, subject)
            versions |= self._versions[subject]
        return versions

    async def prepare(self, exercise: Exercise, fetch: bool) -> PreparedExercise:
        return cast(PreparedExercise, await self._call_any_node("prepare", exercise, fetch))

    async def run(self, job: Job) -> RawResult:
        arguments = (dict(job.files), job.limits, job.fetch)
        return cast(RawResult, await self._call_any_node("run", job.exercise, *arguments))

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _connected(self) -> DriverConnection:
        """Connects anew after a failure, so that a service outlives its cluster."""
        if not self._connection or self._connection.ended:
            cores = self._jobs or len(getattr(os, "sched_getaffinity", lambda _: "1")(0))
            self._connection = DriverConnection(
                self._address, self._sandbox, cores, self._nodes.update
            )
        connection, deadline = self._connection, None
        while True:
            await connection.ready()
            if self._nodes.living:
                return connection
            deadline = deadline or time.monotonic() + _EMPTY_SECONDS
            if time.monotonic() > deadline:
                raise self._no_worker({})
            await self._nodes.change()

    async def _poll(self, connection: DriverConnection, subject: frozenset[str]) -> Tools:
        """Every node gets the toolchain. The version that most cores have is the one."""
        answers: dict[Node, Tools] = {}
        faults: dict[Node, str] = {}

        async def ask(node: Node) -> None:
            try:
                answers[node], _ = await connection.call(node.info.id, "versions", subject)
            except ClusterError:
                pass
            except (SetupError, WorkerLostError) as error:
                faults[node] = self._blame(node, error)

        doing = f"Preparing {''.join(subject) or 'the sandbox'} on the Ray workers"
        self._progress(doing, None)
        try:
            await asyncio.gather(*map(ask, self._nodes.living.values()))
        finally:
            self._progress(doing, 1.0)
        await connection.ready()
        votes = Counter[str]()
        for node, tools in answers.items():
            votes[str(tools)] += node.info.cores
        ranked = sorted(answers, key=lambda node: (-votes[str(answers[node])], str(answers[node])))
        if agreeing := [n for n in ranked if self._agrees(n, "".join(subject), answers[n])]:
            return answers[agreeing[0]]
        raise self._no_worker(faults, "".join(subject))

    async def _call_any_node(self, method: str, exercise: Exercise, *arguments: object) -> Any:
        """A test run changes nothing, so one that was lost is simply done again."""
        faults: dict[Node, str] = {}
        losses = 0
        while True:
            connection = await self._connected()
            async with self._nodes.core(exercise.language, faults) as node:
                if not node:
                    await connection.ready()
                    raise self._no_worker(faults, exercise.language)
                try:
                    tools, result = await node.call(connection, method, exercise, *arguments)
                except ClusterError:
                    raise
                except SetupError as error:
                    faults[node] = self._blame(node, error)
                except WorkerLostError as error:
                    reason = self._blame(node, error)
                    if (losses := losses + 1) >= _MOST_LOSSES:
                        raise self._no_worker(faults | {node: reason}, exercise.language) from None
                else:
                    if self._agrees(node, exercise.language, tools):
                        return result

    def _agrees(self, node: Node, language: str, tools: Tools) -> bool:
        for name, version in tools.items():
            if (agreed := self._agreed.get(name, version)) != version:
                reason = (
                    f"It has {name} {version}, and this service grades with {agreed}: "
                    "give every worker the same, or restart the service to take the new one."
                )
                if language not in node.refusals:
                    _log.warning("Ray worker %s is refused for %s. %s", node.info, language, reason)
                node.refusals[language] = reason
                return False
        self._agreed |= tools
        return True

    def _blame(self, node: Node, error: Exception) -> str:
        reason = f"It was lost: {error}" if isinstance(error, WorkerLostError) else str(error)
        if not node.backing_off:
            _log.warning("Ray worker %s is set aside. %s", node.info, reason)
        node.back_off()
        return reason

    def _no_worker(self, faults: Mapping[Node, str], language: str = "") -> ClusterError:
        living = self._nodes.living.values()
        reasons = {n: n.refusals[language] for n in living if language in n.refusals} | {**faults}
        cluster = f"The Ray cluster at {self._address} has no worker"
        if examples := {reason: f"{node.info}: {reason}" for node, reason in reasons.items()}:
            return ClusterError(f"{cluster} that can grade. {' '.join([*examples.values()][:3])}")
        return ClusterError(f"{cluster} with a core. Add one with `ray start`, then resume.")
