"""What produces edits: a model, a baseline, or replies that were made earlier."""

from collections.abc import Callable, Mapping
from functools import cache

from evaluator import entry_points
from evaluator.errors import InputError
from evaluator.solvers.baselines import NoopSolver, ReferenceSolver
from evaluator.solvers.replay import ReplaySolver, TrialKey
from evaluator.solvers.replies_file import read_replies
from evaluator.solvers.solver import (
    Answer,
    NoReply,
    Solver,
    SolverPlugin,
    SolverRequest,
    conversation,
)
from evaluator.spec import BASELINES, ModelOptions

__all__ = [
    "Answer",
    "NoReply",
    "ReplaySolver",
    "Solver",
    "SolverPlugin",
    "SolverRequest",
    "TrialKey",
    "build_architect",
    "build_solver",
    "conversation",
    "is_baseline",
    "read_replies",
    "takes_temperature",
    "token_prices",
]


def is_baseline(name: str) -> bool:
    return name in BASELINES


def build_solver(model: ModelOptions, notify: Callable[[str], None] = lambda _: None) -> Solver:
    """One for each run. Raises `InputError`. Call it in a thread: litellm takes seconds to load."""
    if is_baseline(model.model):
        return ReferenceSolver() if model.model == "reference" else NoopSolver()
    if plugin := _plugins().get(model.model.partition("/")[0]):
        return plugin.build(model)
    from evaluator.solvers.model import ModelSolver

    return ModelSolver(model, notify)


def build_architect(
    architect: ModelOptions, editor: ModelOptions, notify: Callable[[str], None]
) -> Solver:
    """As `build_solver`, for two models."""
    for field, model in (("model.model", architect), ("editor.model", editor)):
        if not _is_litellms(model):
            why = f"An architect and its editor are litellm models: name one in `{field}`"
            raise InputError(f"{why}, not {model.model!r:.60}.", field)
    from evaluator.solvers.model.architect import ArchitectSolver

    return ArchitectSolver(architect, editor, notify)


def takes_temperature(model: ModelOptions) -> bool:
    """Whether it is a model that accepts a temperature of 0. Call it in a thread."""
    if not _is_litellms(model):
        return False
    from evaluator.solvers.model import arguments

    return arguments.takes_temperature(model)


def token_prices(model: ModelOptions) -> tuple[float, float] | None:
    """US dollars for a token read and one written, if they are known. Call it in a thread."""
    if not _is_litellms(model):
        return None
    from evaluator.solvers.model.prices import prices_of

    return prices_of(model)


def _is_litellms(model: ModelOptions) -> bool:
    return not (is_baseline(model.model) or model.model.partition("/")[0] in _plugins())


@cache
def _plugins() -> Mapping[str, SolverPlugin]:
    return entry_points.load(entry_points.SOLVERS, SolverPlugin, BASELINES)
