"""Decides which nodes may grade. Ray places each task among them, and retries one that is lost."""

import asyncio
import logging
import pickle
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

from cachetools import TTLCache

from evaluator.errors import SetupError
from evaluator.exercise import Exercise
from evaluator.grading.jobs import Job, PreparedExercise, RawResult
from evaluator.grading.local import core_count
from evaluator.grading.ray.connection import (
    LOCAL,
    Answer,
    DriverConnection,
    Node,
    Placement,
    probe_port,
)
from evaluator.grading.ray.worker import Tools
from evaluator.sandbox import SandboxChoice
from evaluator.threads import in_thread
from evaluator.toolchains import Progress

_log = logging.getLogger(__name__)

_EMPTY_SECONDS = 10
_BACK_OFF_SECONDS = 30


class RayBackend:
    def __init__(
        self, address: str, sandbox: SandboxChoice, progress: Progress, jobs: int | None
    ) -> None:
        self._address, self._sandbox, self._progress = address, sandbox, progress
        self._jobs = jobs
        self.slots = 0
        self._connection: DriverConnection | None = None
        self._agreed: dict[str, str] = {}
        """Never revised: a run's conditions and the verdict cache rest on it."""
        self._versions: dict[str, Tools] = {}
        self._refused: defaultdict[str, dict[Node, str]] = defaultdict(dict)
        """For each language, the nodes whose tools differ, and how."""
        self._failed_lately: TTLCache[Node, str] = TTLCache(65_536, _BACK_OFF_SECONDS)
        self._in_flight: Counter[Node | None] = Counter()
        """Tasks for each node, and under None those that Ray places."""

    async def start(self) -> None:
        _, nodes = await self._connect()
        self.slots = self._jobs or sum(node.cores for node in nodes)

    async def versions(self, languages: frozenset[str]) -> Mapping[str, str]:
        await self._connect()
        versions: dict[str, str] = {}
        for language in sorted(languages) or [""]:
            if language not in self._versions:
                self._versions[language] = await self._majority_versions(language)
            versions |= self._versions[language]
        return versions

    async def prepare(self, exercise: Exercise, fetch: bool) -> PreparedExercise:
        return cast(PreparedExercise, await self._call("prepare", exercise, fetch))

    async def run(self, job: Job) -> RawResult:
        arguments = (dict(job.files), job.limits, job.fetch, job.schedule, job.incremental)
        return cast(RawResult, await self._call("run", job.exercise, *arguments))

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _connect(self) -> tuple[DriverConnection, list[Node]]:
        """Connects anew after a failure, so that a service outlives its cluster."""
        old = self._connection
        if not old or old.ended:
            if old:
                await old.close()
            if self._address != LOCAL:
                await in_thread(lambda: probe_port(self._address))
        if not (connection := self._connection) or connection.ended:
            connection = DriverConnection(self._address, self._jobs or core_count())
            self._connection = connection
        deadline = None
        while not (nodes := await connection.nodes()):
            deadline = deadline or time.monotonic() + _EMPTY_SECONDS
            if time.monotonic() > deadline:
                raise self._no_worker({})
            await asyncio.sleep(0.5)
        return connection, nodes

    async def _majority_versions(self, language: str) -> Tools:
        """Every node gets the toolchain. The versions that most cores have become the rule."""
        connection, nodes = await self._connect()
        request, subject = (
            (self._sandbox, "versions", ()),
            frozenset([language] if language else []),
        )
        doing = f"Preparing {language or 'the sandbox'} on the Ray workers"
        self._progress(doing, None)
        try:
            answers = await asyncio.gather(
                *(connection.submit(Placement(only=node), request, subject) for node in nodes)
            )
        finally:
            self._progress(doing, 1.0)
        faults: dict[Node, str] = {}
        found = {
            node: opened[0]
            for node, answer in zip(nodes, answers, strict=True)
            if answer and (opened := self._open(answer, faults))
        }
        votes = Counter(str(tools) for node, tools in found.items() for _ in range(node.cores))
        ranked = sorted(found, key=lambda node: (-votes[str(found[node])], str(found[node])))
        if agreeing := [node for node in ranked if self._agrees(node, language, found[node])]:
            return found[agreeing[0]]
        raise self._no_worker(self._refused[language] | faults)

    async def _call(self, method: str, exercise: Exercise, *arguments: object) -> Any:
        """Ray retries a lost task. Its retries can't leave out an unfit node, so this loop does."""
        faults: dict[Node, str] = {}
        while True:
            connection, nodes = await self._connect()
            unfit = self._refused[exercise.language] | faults
            if not (fit := set(nodes) - unfit.keys()):
                raise self._no_worker({node: unfit[node] for node in nodes})
            # A node that failed lately gets only the work that no other can take.
            chosen = fit - set(self._failed_lately) or fit
            with self._placement(chosen, set(nodes) - chosen | unfit.keys()) as placement:
                request = (self._sandbox, method, arguments)
                answer = await connection.submit(placement, request, exercise)
            if answer and (opened := self._open(answer, faults)):
                tools, result = opened
                if self._agrees(answer[0], exercise.language, tools):
                    return result

    @contextmanager
    def _placement(self, fit: set[Node], unfit: set[Node]) -> Iterator[Placement]:
        """A task beyond the slots reserves no core: those that hold them may be endless loops."""
        node = None
        if self._in_flight[None] >= self.slots:
            node = min(fit, key=lambda each: (self._in_flight[each] / each.cores, random.random()))
        self._in_flight[node] += 1
        try:
            yield Placement(frozenset(unfit), node)
        finally:
            self._in_flight[node] -= 1

    def _open(self, answer: Answer, faults: dict[Node, str]) -> tuple[Tools, Any] | None:
        """None if the node could not grade, with its reason added to `faults`."""
        node, payload = answer
        if isinstance(payload, str):
            if node not in self._failed_lately:
                _log.warning("Ray worker %s is set aside. %s", node, payload)
            faults[node] = self._failed_lately[node] = payload
            return None
        if isinstance(result := pickle.loads(payload), Exception):
            raise result
        return cast(tuple[Tools, Any], result)

    def _agrees(self, node: Node, language: str, tools: Tools) -> bool:
        for name, version in tools.items():
            if (agreed := self._agreed.get(name, version)) != version:
                reason = (
                    f"It has {name} {version}, and this service grades with {agreed}: "
                    "give every worker the same, or restart the service to take the new one."
                )
                if node not in self._refused[language]:
                    _log.warning("Ray worker %s is refused for %s. %s", node, language, reason)
                self._refused[language][node] = reason
                return False
        self._agreed |= tools
        return True

    def _no_worker(self, reasons: Mapping[Node, str]) -> SetupError:
        cluster = f"The Ray cluster at {self._address} has no worker"
        if examples := {reason: f"{node}: {reason}" for node, reason in reasons.items()}:
            return SetupError(f"{cluster} that can grade. {' '.join([*examples.values()][:3])}")
        return SetupError(f"{cluster} with a core. Add one with `ray start`, then resume.")
