"""From a spec to all that a run needs."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from evaluator import uploads
from evaluator.analysis.results import TrialRecord
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.project_task import ProjectTask
from evaluator.prompts.conversations import check_templates
from evaluator.runs.conditions import planned_conditions
from evaluator.runs.progress import post_notice
from evaluator.runs.regrading import SourceRun
from evaluator.runs.replies import replay_file
from evaluator.sandbox import SandboxChoice
from evaluator.solvers import Solver, build_architect, build_solver, takes_temperature
from evaluator.spec import (
    MOST_TRIALS,
    AgentOptions,
    Direct,
    ModelOptions,
    Replies,
    RunSpec,
    Selection,
)
from evaluator.spec.options import FILTERS
from evaluator.spec.protocols import TrialProtocol
from evaluator.store.trials import Planned
from evaluator.suites import Suite, load_suite, select


@dataclass(frozen=True)
class Plan:
    spec: RunSpec
    """Names its suite so that it loads the same again: a git URL is pinned to its commit."""
    exercises: Mapping[str, Exercise]
    solver: Solver
    conditions: Mapping[str, str]
    source_run: SourceRun | None
    """Of a regrade."""
    warning: str = ""
    """For whoever watches the run."""

    def trials(self) -> Planned:
        alike = defaultdict(list)
        for each in self.exercises.values():
            unseen = not isinstance(each, ProjectTask)
            alike[each.language, each.tier, each.all_tags, unseen].append(each.id)
        return {
            TrialRecord(ids[0], sample, tier=tier, tags=tags, tests_unseen=unseen): ids
            for (_, tier, tags, unseen), ids in alike.items()
            for sample in range(self.spec.samples)
        }


def with_protocol_defaults(spec: RunSpec) -> RunSpec:
    """For a new run only, so that a stored one goes on as it began. Blocks: it may load litellm."""
    if spec.trial.protocol is not TrialProtocol.AIDER or not isinstance(spec.source, Direct):
        return spec
    if (editor := spec.editor_model) and _lacks_temperature(editor):
        spec = replace(spec, editor=replace(spec.editor, temperature=0.0))
    if _lacks_temperature(spec.model):
        spec = replace(spec, model=replace(spec.model, temperature=0.0))
    return spec


def _lacks_temperature(model: ModelOptions) -> bool:
    told = model.temperature is not None or "temperature" in model.params
    return not told and takes_temperature(model)


def make_plan(spec: RunSpec, sandbox: SandboxChoice, source_run: SourceRun | None = None) -> Plan:
    """Blocks: it reads the suite, and may clone it or load litellm. `source_run` is a regrade's."""
    if spec.trial.templates:
        check_templates(spec.trial.templates)
    suite = open_suite(spec.selection.suite)
    spec = replace(spec, selection=replace(spec.selection, suite=suite.source))
    solver: Solver | None = None
    warning = ""
    # Replies that exist already decide which exercises the run has.
    if source_run:
        spec, solver = source_run.replay(spec, suite)
    elif isinstance(spec.source, Replies):
        spec, solver, warning = replay_file(spec, suite, spec.source)
    exercises = selected(suite, spec.selection)
    if len(exercises) * spec.samples > MOST_TRIALS:
        raise InputError(f"A run has at most {MOST_TRIALS} trials. Take fewer samples.", "samples")
    solver = solver or _live_solver(spec, sandbox)
    conditions = planned_conditions(spec, suite.name, exercises, solver)
    return Plan(
        spec, {each.id: each for each in exercises}, solver, conditions, source_run, warning
    )


def open_suite(source: str) -> Suite:
    """Any source, uploads too. The suite's own `source` is the one to store."""
    path = str(uploads.resolve(source))
    suite = load_suite(path)
    # An upload is pinned by what it was called.
    return replace(suite, source=source) if path != source else suite


def selected(suite: Suite, selection: Selection) -> tuple[Exercise, ...]:
    return select(suite, **{name: getattr(selection, name) for name in FILTERS})


def _live_solver(spec: RunSpec, sandbox: SandboxChoice) -> Solver:
    if not isinstance(spec.source, AgentOptions):
        if editor := spec.editor_model:
            return build_architect(spec.model, editor, post_notice)
        return build_solver(spec.model, post_notice)
    from evaluator.solvers.agent import build_agent

    return build_agent(spec.source, spec.model, sandbox, post_notice, spec.editor_model)
