"""Runs an agent for one attempt, stops it at a limit, and tells its failures from ours."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any

from evaluator.attempt import Ending, Reply
from evaluator.errors import SolverError
from evaluator.solvers.agent.metering import Model, UsageMeter
from evaluator.solvers.agent.program import Program
from evaluator.solvers.agent.proxy import serve
from evaluator.solvers.agent.session import LIMITS, AgentResult, Session
from evaluator.solvers.agent.setup import set_up_task
from evaluator.solvers.prompting import agent_prompt
from evaluator.solvers.solver import Answer, Solver, SolverRequest
from evaluator.spec import AgentOptions
from evaluator.toolchains import ToolchainResolver
from evaluator.toolchains.host import error_summary
from evaluator.verdict import Status

_POLL_SECONDS = 0.1
# However busy the machine, an agent is stopped after this many times its limit.
_PATIENCE = 10
_CANNOT_EXECUTE = (126, 127)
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
        model: Model | None,
        resolver: ToolchainResolver,
    ) -> None:
        self._program, self._limits, self._model, self._resolver = program, limits, model, resolver

    def conditions(self) -> dict[str, str]:
        return {"agent.files": self._program.digest} if self._program.digest else {}

    async def server_conditions(self) -> dict[str, str]:
        return await self._model.server_conditions() if self._model else {}

    async def answer(self, request: SolverRequest) -> Answer:
        prompt = agent_prompt(request)
        return Answer(prompt, await self._reply(request, prompt[0].content))

    async def _reply(self, request: SolverRequest, prompt: str) -> Reply:
        meter = UsageMeter(self._limits)
        async with serve(self._model, meter) if self._model else nullcontext() as credentials:
            task = await set_up_task(request, prompt, self._program, self._resolver, credentials)
            result = await self._supervise(Session(self._resolver, task), meter)
            await meter.settle()
        if meter.fault:
            raise meter.fault
        usage = meter.usage(max(0.0, result.seconds - meter.lost_seconds))
        if not usage.steps and result.changes.files == request.files:
            self._require_a_start(result)
        limit = (
            f"its limit of {_SANDBOX_LIMITS[result.exceeded]}" if result.exceeded else meter.limit
        )
        hint = f"The agent exited with code {result.code}." if result.code else ""
        return Reply(
            result.transcript,
            ending=Ending.AGENT_LIMIT if limit else Ending.COMPLETE,
            hint=f"The agent was stopped at {limit}." if limit else hint,
            usage=usage,
            sent={**meter.sent, "agent": self._program.name},
            files=result.changes.files,
            dropped=result.changes.dropped,
        )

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
        missing = result.code in _CANNOT_EXECUTE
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
