"""Runs a real trial of an agent: real sandbox, real tests."""

import asyncio
import shlex
from contextlib import suppress
from pathlib import Path

from evaluator.grading import Grader
from evaluator.sandbox import SandboxChoice
from evaluator.solvers.agent import build_agent
from evaluator.spec import AgentOptions, GradeOptions, ModelOptions, TrialOptions
from evaluator.trial import Trial, run_trial
from tests.product import starter


async def play(command, server=None, *, exercise=None, options=None, model=None, **limits):
    """Gives the outcome and the attempts. `model` holds more `ModelOptions`."""
    exercise, attempts, grader = exercise or starter(), {}, Grader()
    fields = {"model": "openai/gpt-4o", "api_base": server.url} if server else {}
    sandbox = limits.pop("sandbox", SandboxChoice.AUTO)
    agent, model = AgentOptions(command, **limits), ModelOptions(**fields | (model or {}))
    solver = await asyncio.to_thread(build_agent, agent, model, sandbox, None)

    async def grade(files):
        return await grader.grade(exercise, files, GradeOptions())

    async def record(attempt):
        attempts[attempt.number] = attempt

    trial = Trial(exercise, 0, options or TrialOptions(attempts=1), solver, grade, record)
    return (await run_trial(trial)).outcome, list(attempts.values())


async def reply_of(command, server=None, **keywords):
    _, [attempt] = await play(command, server, **keywords)
    return attempt.reply


def writing(files):
    """A shell command that writes these files."""
    return "; ".join(f"printf %s {shlex.quote(text)} >{path}" for path, text in files.items())


def is_running(*words):
    """Whether a process of this machine has just this command line."""
    wanted = "".join(f"{word}\0" for word in words).encode()
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes() == wanted:
                return True
    return False
