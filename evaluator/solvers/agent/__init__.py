"""Runs a command-line agent as a solver: in a sandbox, with its model calls metered."""

from collections.abc import Callable

from evaluator.errors import InputError
from evaluator.sandbox import SandboxChoice
from evaluator.solvers import is_baseline
from evaluator.solvers.agent.command import own_program, words_of
from evaluator.solvers.agent.metering import Model
from evaluator.solvers.agent.presets import PRESETS, install
from evaluator.solvers.agent.solver import AgentSolver
from evaluator.spec import AgentOptions, ModelOptions
from evaluator.toolchains import Progress, ToolchainResolver

__all__ = ["PRESETS", "build_agent"]


def build_agent(
    agent: AgentOptions,
    model: ModelOptions,
    sandbox: SandboxChoice = SandboxChoice.AUTO,
    progress: Progress | None = None,
    editor: ModelOptions | None = None,
) -> AgentSolver:
    """One for each run. A baseline's name, or none, means that the agent has no model.

    Raises `InputError` or `SetupError`. Call it in a thread: a preset is installed on first use.
    """

    def notify(text: str) -> None:
        if progress:
            progress(text, None)

    resolver = ToolchainResolver(sandbox, progress)
    name, *arguments = words_of(agent.command)
    first, second = _model(model, notify), _model(editor, notify)
    if second and not first:
        raise InputError(
            "an agent's second model needs a first: name one in `model.model`", "model"
        )
    if name not in PRESETS:
        program = own_program(agent.command, resolver)
    elif first:
        program = install(PRESETS[name], arguments, resolver)
    else:
        raise InputError(f"the agent {name} needs a model: name one with `model.model`", "model")
    return AgentSolver(program, agent, resolver, first, second, notify)


def _model(options: ModelOptions | None, notify: Callable[[str], None]) -> Model | None:
    if not (options and options.model) or is_baseline(options.model):
        return None
    from evaluator.solvers.agent.provider import Provider  # litellm takes seconds to load.

    return Provider(options, notify)
