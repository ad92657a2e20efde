"""What an agent is given for an attempt: the repo, the prompt, the toolchain, and no answer."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evaluator.errors import BrokenExerciseError, SolverError
from evaluator.exercise import Exercise
from evaluator.languages import RUNNERS, python
from evaluator.project_task import ProjectTask
from evaluator.sandbox import Mount, SandboxSpec
from evaluator.solvers.agent.program import Program
from evaluator.solvers.agent.proxy import ProxyCredentials
from evaluator.solvers.agent.session import AgentSetup
from evaluator.solvers.solver import SolverRequest
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from evaluator.workspace import Workspace

# A shorter file may equal a hidden one by chance.
_TELLING_BYTES = 32
_GIT_CONFIG = "[user]\nname = agent\nemail = agent@localhost\n[core]\nfileMode = false\n"


async def set_up_attempt(
    request: SolverRequest,
    prompt: str,
    program: Program,
    resolver: ToolchainResolver,
    credentials: ProxyCredentials | None,
) -> AgentSetup:
    exercise, earlier = request.exercise, request.earlier
    view, home, prelude = await asyncio.to_thread(_equip, exercise, program, resolver)
    workspace = Workspace(exercise, earlier)
    repo = await asyncio.to_thread(workspace.export)
    editable = filter(exercise.may_write, sorted(exercise.visible_files(request.files)))
    texts = {
        "EVALUATOR_PROMPT_FILE": prompt,
        "EVALUATOR_FEEDBACK_FILE": earlier[-1].feedback if earlier else "",
        "EVALUATOR_EDITABLE_FILE": "".join(f"{path}\n" for path in editable),
    }
    env = {
        **view.env,
        "USER": "agent",
        "PYTHONUNBUFFERED": "1",
        "EVALUATOR_EXERCISE": exercise.id,
        "EVALUATOR_ATTEMPT": str(len(earlier) + 1),
        "EVALUATOR_WHOLE_PROJECT": "1" if isinstance(exercise, ProjectTask) else "",
    }
    if credentials:
        env |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), credentials.key)
        env |= {"EVALUATOR_MODEL": credentials.model, "EVALUATOR_EDITOR_MODEL": credentials.editor}
        view = replace(view, mounts=(*view.mounts, Mount(credentials.socket)))
    socket = credentials.socket if credentials else None
    view = replace(view, env=env)
    return AgentSetup(
        exercise, request.files, repo, home, texts, prelude, program.script, view, socket
    )


def _equip(
    exercise: Exercise, program: Program, resolver: ToolchainResolver
) -> tuple[SandboxSpec, dict[str, str], str]:
    if leak := _copy_of_an_answer(exercise, program.shown):
        raise SolverError(
            f"`agent.command` would show the agent {leak}, which is a hidden test or the "
            f"reference of {exercise.id}: keep the agent in a folder without the suite",
            fatal=True,
        )
    if exercise.runner not in RUNNERS:
        raise BrokenExerciseError(f"No test runner is called {exercise.runner!r}.")
    environment = BuildEnvironment(resolver)
    runner = RUNNERS[exercise.runner](exercise, environment)
    for_agent = runner.agent_environment()
    environment.mount(path=for_agent.path, env=for_agent.env)
    for toolchain in (*program.toolchains, python.TOOLCHAIN):  # The launcher needs Python.
        environment.use(toolchain)
    own = program.view()
    environment.mount(own.mounts, own.path, own.env)
    home = {**for_agent.files, ".gitconfig": _GIT_CONFIG}
    prelude = "\n".join(filter(None, (runner.services, for_agent.setup)))
    return replace(environment.view, hidden=(*own.hidden, *for_agent.hidden)), home, prelude


def _copy_of_an_answer(exercise: Exercise, shown: Mapping[int, list[Path]]) -> Path | None:
    given = set(map(bytes, exercise.visible_files(exercise.stub).values()))
    reference = (text.encode(errors="replace") for text in (exercise.reference or {}).values())
    for secret in {*map(bytes, exercise.tests.values()), *reference} - given:
        for path in shown.get(len(secret), ()) if len(secret) >= _TELLING_BYTES else ():
            with suppress(OSError):
                if path.read_bytes() == secret:
                    return path
    return None
