"""All that a score depends on, as flat text, so that any two runs can be told apart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from evaluator import __version__
from evaluator.digest import digest
from evaluator.edits import ToolFormat, find_format
from evaluator.errors import InputError, SolverError
from evaluator.exercise import Exercise
from evaluator.grading import Grader, grader_version, limits_for
from evaluator.prompts.conversations import edit_format_of, prompts_digest, templates_used
from evaluator.runs.errors import RefusedError
from evaluator.solvers import Solver
from evaluator.spec import BASELINES, GradeOptions, RunSpec, options

_OF_THE_MACHINE = ("sandbox", "toolchain")
_DIGESTS = ("exercises", "prompts", "replies", "agent.files")


def planned_conditions(
    spec: RunSpec, suite: str, exercises: Sequence[Exercise], solver: Solver
) -> dict[str, str]:
    """The conditions that are known before work begins."""
    # A suite may have a great many exercises, and few settings among them.
    kinds = {(type(e), e.verbatim, e.edit_format, *e.limits.items()): e for e in exercises}.values()
    limits = [asdict(limits_for(each, spec.grading)) for each in kinds]
    templates = templates_used(spec.trial, kinds, spec.agent is not None, bool(spec.editor.model))
    found: dict[str, str | None] = {
        **options.conditions(spec),
        **_editing(spec, kinds),
        "prompts": prompts_digest(spec.trial, templates),
        "suite": suite,
        "exercises": exercises_digest(exercises),
        **{f"limit.{name}": _distinct(f"{each[name]:g}" for each in limits) for name in limits[0]},
        "grader": grader_version(),
        "version": __version__,
        **solver.conditions(),
    }
    if spec.agent and spec.model.model in BASELINES:
        del found["model"]  # An agent that has no model.
    return {name: value for name, value in found.items() if value is not None}


def _editing(spec: RunSpec, exercises: Iterable[Exercise]) -> dict[str, str]:
    if spec.agent:
        return {"edit_format": "agent"}
    formats = {edit_format_of(each, spec.trial) for each in exercises}
    found = {"edit_format": _distinct(formats)}
    if spec.editor.model:  # As Aider's leaderboard has them.
        found = {"edit_format": "architect", "editor_edit_format": _distinct(formats)}
    calls_tools = any(isinstance(find_format(name), ToolFormat) for name in formats)
    return found | ({"max_turns": str(spec.trial.max_turns)} if calls_tools else {})


def exercises_digest(exercises: Iterable[Exercise]) -> str:
    return digest([each.digest for each in exercises])


def machine_conditions(versions: Mapping[str, str]) -> dict[str, str]:
    return {k if k == "sandbox" else f"toolchain.{k}": v for k, v in versions.items()}


async def require_sandbox(grading: GradeOptions, grader: Grader) -> None:
    if (wanted := grading.sandbox) in (None, "auto"):
        return
    if wanted != (actual := (await grader.prepare(()))["sandbox"]):
        raise InputError(
            f"`grading.sandbox` is {wanted}, but the service's sandbox is {actual}. "
            f"Leave it out, or use a service that has {wanted}.",
            "sandbox",
        )


def grader_changed(recorded: Mapping[str, str]) -> bool:
    """If so, every verdict is made again, so it matters no more where the earlier ones were."""
    return recorded.get("grader") != grader_version()


def require_same_plan(recorded: Mapping[str, str], planned: Mapping[str, str]) -> None:
    """A score that mixed two sets of conditions would be the score of neither."""
    free: tuple[str, ...] = (*_OF_THE_MACHINE, "server", "version", "grader")
    free += ("limit",) if grader_changed(recorded) else ()
    _require_equal(_without(recorded, *free), _without(planned, *free))


def require_same_machine(recorded: Mapping[str, str], machine: Mapping[str, str]) -> None:
    # A run that never began has recorded no machine.
    if (then := _only(recorded, *_OF_THE_MACHINE)) and not grader_changed(recorded):
        _require_equal(then, machine)


def require_same_server(
    recorded: Mapping[str, str], now: Mapping[str, str], has_replies: bool
) -> None:
    """A server that says nothing of itself may have any model."""
    then, now = _only(recorded, "server"), _only(now, "server")
    if not (has_replies or (then and now)):
        return  # The server was down, or is now, and there is no reply to be mixed with others.
    if then and not now:
        raise SolverError(
            "The model's server does not say at /props which model it has, as it did when the "
            "run began. Resume the run once it does.",
            fatal=True,
        )
    _require_equal(then, now)


def _require_equal(then: Mapping[str, str], now: Mapping[str, str]) -> None:
    changes = [
        f"the {name} have changed"
        if name in _DIGESTS
        else f"{name} was {then.get(name, 'not set')} and is now {now.get(name, 'not set')}"
        for name in sorted(then.keys() | now.keys())
        if then.get(name) != now.get(name)
    ]
    if changes:
        raise RefusedError(
            f"The run cannot go on: {'; '.join(changes)}. Undo that, or start a new run."
        )


def _only(conditions: Mapping[str, str], *groups: str) -> dict[str, str]:
    return {k: v for k, v in conditions.items() if k.partition(".")[0] in groups}


def _without(conditions: Mapping[str, str], *groups: str) -> dict[str, str]:
    return {k: v for k, v in conditions.items() if k.partition(".")[0] not in groups}


def _distinct(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values)))
