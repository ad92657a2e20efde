"""From a spec to all that a run needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

from evaluator import uploads
from evaluator.analysis.results import TrialRecord
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.options import GradeOptions
from evaluator.runs.checks import MOST_TRIALS, check_spec
from evaluator.runs.conditions import planned_conditions
from evaluator.runs.regrading import SourceRun
from evaluator.runs.supplied import read_supplied
from evaluator.sandbox import SandboxChoice
from evaluator.solvers import ReplaySolver, Solver, build_solver
from evaluator.store import RunSpec, Selection
from evaluator.suites import Suite, load_suite, select


@runtime_checkable
class Described(Protocol):
    """A solver with conditions that are known only once the run begins."""

    async def conditions(self) -> dict[str, str]: ...


@dataclass(frozen=True)
class Plan:
    spec: RunSpec
    """Names its suite so that it loads the same again: a git URL is pinned to its commit."""
    exercises: Mapping[str, Exercise]
    solver: Solver
    conditions: Mapping[str, str]
    original: SourceRun | None

    def trials(self) -> list[TrialRecord]:
        return [
            TrialRecord(exercise.id, sample, tier=exercise.tier, tags=exercise.tags)
            for exercise in self.exercises.values()
            for sample in range(self.spec.samples)
        ]

    def grading(self, run_id: str) -> GradeOptions:
        return replace(self.spec.grading, queue=run_id)


@dataclass(frozen=True)
class SolverContext:
    """What a solver may need of the service."""

    sandbox: SandboxChoice
    progress: Callable[[str, float | None], None]
    original: SourceRun | None = None
    """Of a regrade."""


def make_plan(spec: RunSpec, context: SolverContext) -> Plan:
    """Blocks: it reads the suite, and may clone it or load litellm."""
    check_spec(spec)
    suite = open_suite(spec.selection.suite)
    spec = replace(spec, selection=replace(spec.selection, suite=suite.source))
    solver: Solver
    if context.original:
        spec = context.original.within(suite, spec)
        exercises = selected(suite, spec.selection)
        conditions = context.original.merge_conditions(
            planned_conditions(spec, suite.name, exercises)
        )
        solver = context.original.solver(conditions)
    elif spec.replies:
        supplied = read_supplied(spec, suite)
        spec, solver = supplied.spec, ReplaySolver(supplied.replies)
        exercises = selected(suite, spec.selection)
        conditions = supplied.merge_conditions(planned_conditions(spec, suite.name, exercises))
    else:
        exercises = selected(suite, spec.selection)
        solver, of_solver = _live_solver(spec, context)
        conditions = planned_conditions(spec, suite.name, exercises) | of_solver
    if len(exercises) * spec.samples > MOST_TRIALS:
        raise InputError(f"A run has at most {MOST_TRIALS} trials. Take fewer samples.", "samples")
    by_id = {exercise.id: exercise for exercise in exercises}
    return Plan(spec, by_id, solver, conditions, context.original)


def open_suite(source: str) -> Suite:
    """Any source, uploads too. The suite's own `source` is the one to store."""
    path = str(uploads.resolve(source))
    suite = load_suite(path)
    # An upload, and a suite that has a name of its own, are pinned by what they were called.
    pinned = path != source or source == suite.name == "polyglot"
    return replace(suite, source=source) if pinned else suite


def selected(suite: Suite, selection: Selection) -> tuple[Exercise, ...]:
    return select(suite, selection.languages, selection.exercises, selection.limit, selection.seed)


def _live_solver(spec: RunSpec, context: SolverContext) -> tuple[Solver, dict[str, str]]:
    """With the conditions that only building it shows."""
    if spec.agent is None:
        return build_solver(spec.model), {}
    from evaluator.solvers.agent import build_agent

    agent = build_agent(spec.agent, spec.model, context.sandbox, context.progress)
    return agent, agent.planned_conditions
