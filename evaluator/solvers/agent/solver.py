"""Runs an agent for one attempt, stops it at a limit, and tells its failures from ours."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from typing import Any

from evaluator.attempt import EditedFiles, Ending, Reply, total_usage
from evaluator.errors import SolverError
from evaluator.prompts.conversations import agent_prompt
from evaluator.solvers.agent.metering import Model, UsageMeter
from evaluator.solvers.agent.program import Program
from evaluator.solvers.agent.proxy import serve
from evaluator.solvers.agent.routing import Router
from evaluator.solvers.agent.session import LIMITS, AgentResult, Session
from evaluator.solvers.agent.setup import set_up_attempt
from evaluator.solvers.solver import Answer, PartialAnswerError, Solver, SolverRequest, with_editors
from evaluator.spec import AgentOptions
from evaluator.toolchains import ToolchainResolver
from evaluator.toolchains.host import CANNOT_EXECUTE, error_summary
from evaluator.verdict import Status

_POLL_SECONDS = 0.1
# However busy the machine, an agent is stopped after this many times its limit.
_PATIENCE = 10
_OVERFLOW = (
    "The agent's last call did not fit the model's context: "
    "give the server a larger one, or lower `model.max_tokens`."
)
_SANDBOX_LIMITS = {
    Status.MEMORY_LIMIT: f"{LIMITS.memory_mb} MB of memory",
    Status.DISK_LIMIT: f"{LIMITS.disk_mb} MB of disk",
    Status.OUTPUT_LIMIT: f"{LIMITS.output_mb} MB of output",
    Status.PROCESS_LIMIT: f"{LIMITS.processes} processes",
}


class AgentSolver(Solver):
    def __init__(
        self,
        program: Program,
        limits: AgentOptions,
        resolver: ToolchainResolver,
        model: Model | None,
        editor: Model | None,
        notify: Callable[[str], None],
    ) -> None:
        self._program, self._limits, self._resolver = program, limits, resolver
        self._model, self._editor = model, editor
        self._notify_once = cache(notify)

    def conditions(self) -> dict[str, str]:
        return {"agent.files": self._program.digest} if self._program.digest else {}

    async def server_conditions(self) -> dict[str, str]:
        found = await self._model.server_conditions() if self._model else {}
        second = await self._editor.server_conditions() if self._editor else {}
        return with_editors(found, second)

    async def answer(self, request: SolverRequest) -> Answer:
        prompt = agent_prompt(request.exercise, request.options, request.earlier, request.files)
        meter = UsageMeter(self._limits)
        router = Router(self._model, self._editor) if self._model else None
        async with serve(router, meter) if router else nullcontext() as credentials:
            setup = await set_up_attempt(
                request, prompt[0].content, self._program, self._resolver, credentials
            )
            result = await self._supervise(Session(self._resolver, setup), meter)
            await meter.settle()
        if warning := router.warning() if router else "":
            self._notify_once(warning)
        reply = self._reply(result, meter, warning)
        if request.begun:
            reply = _after(request.begun.reply, reply)
        try:
            self._require_a_fair_attempt(result, meter, result.changes.files != request.files)
        except SolverError as error:
            if not meter.log.steps:
                raise
            reply = replace(reply, payload=EditedFiles(request.files), unfinished=True)
            raise PartialAnswerError(error, Answer(prompt, reply)) from None
        return Answer(prompt, reply)

    def _reply(self, result: AgentResult, meter: UsageMeter, warning: str) -> Reply:
        limit = (
            f"its limit of {_SANDBOX_LIMITS[result.exceeded]}" if result.exceeded else meter.limit
        )
        ending, hint = Ending.COMPLETE, ""
        if limit:
            ending, hint = Ending.AGENT_LIMIT, f"The agent was stopped at {limit}."
        elif meter.overflowed:
            ending, hint = Ending.CONTEXT_OVERFLOW, _OVERFLOW
        elif result.code:
            hint = f"The agent exited with code {result.code}."
        return Reply(
            result.transcript,
            ending=ending,
            hint=f"{hint} {warning}".strip(),
            usage=meter.usage(max(0.0, result.seconds - meter.lost_seconds)),
            sent={**meter.sent, "agent": self._program.name},
            payload=EditedFiles(result.changes.files, result.changes.dropped),
            steps=tuple(meter.log.steps),
        )

    def _require_a_fair_attempt(self, result: AgentResult, meter: UsageMeter, edited: bool) -> None:
        if meter.fault:
            raise meter.fault
        idle = not (meter.log.steps or edited)
        if refusal := meter.refusal or (meter.refused_probe if idle else ""):
            raise SolverError(
                f"the metering endpoint refused the agent's request ({refusal}): "
                "set the agent up to do without that"
            )
        if idle:
            self._require_a_start(result)

    async def _supervise(self, session: Session, meter: UsageMeter) -> AgentResult:
        # A thread of its own: the shared pool is small, and this one may wait for half an hour.
        thread = ThreadPoolExecutor(1, "agent")
        running = asyncio.wrap_future(thread.submit(session.run))
        thread.shutdown(wait=False)
        watches: list[asyncio.Future[Any]] = [
            asyncio.create_task(w) for w in (meter.over.wait(), self._time(session, meter))
        ]
        try:
            await asyncio.wait([running, *watches], return_when=asyncio.FIRST_COMPLETED)
        finally:
            meter.stop()
            session.stop.set()
            for watch in watches:
                watch.cancel()
            # Also when cancelled: nothing of the agent is left when we return.
            with suppress(Exception):
                await asyncio.shield(running)
        return running.result()

    async def _time(self, session: Session, meter: UsageMeter) -> None:
        started, most = time.monotonic(), self._limits.seconds

        def is_up() -> bool:
            wall = time.monotonic() - started - meter.lost_seconds
            return session.seconds - meter.lost_seconds > most or wall > _PATIENCE * most

        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if is_up():
                await meter.settle()
                if is_up():
                    return meter.stop(f"its limit of {most:g} s: raise `agent.seconds`")

    def _require_a_start(self, result: AgentResult) -> None:
        """For an agent that called no model and changed nothing: no model can be blamed for it."""
        missing = result.code in CANNOT_EXECUTE
        crashed = (
            self._model and result.code is not None and (result.code or self._program.always_calls)
        )
        if missing or crashed:
            raise SolverError(
                f"the agent {self._program.name!r} did not start (exit code {result.code}: "
                f"{error_summary(result.transcript) or 'no output'}): check the command, "
                "and that it names every file or folder that it needs from the host",
                fatal=missing,
            )


def _after(broken_off: Reply, reply: Reply) -> Reply:
    """The agent began anew after an error, but the calls before that were paid for too."""
    steps = (*broken_off.steps, *reply.steps)
    usage = replace(total_usage([broken_off.usage, reply.usage]), steps=len(steps))
    note = f"Its first {len(broken_off.steps)} steps ended in an error, and it began anew."
    return replace(reply, steps=steps, usage=usage, hint=f"{reply.hint} {note}".strip())
