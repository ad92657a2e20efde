"""Grading a run's stored replies again, as a new run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evaluator.attempt import Message, Usage
from evaluator.errors import InputError, SolverError
from evaluator.exercise import Exercise
from evaluator.prompts.conversations import agent_prompt, first_prompt
from evaluator.runs.conditions import exercises_digest
from evaluator.runs.errors import RefusedError
from evaluator.runs.set_aside import same_failure
from evaluator.solvers import Answer, NoReply, Solver, SolverRequest
from evaluator.spec import Imported, RunSpec, TrialOptions
from evaluator.spec.codec import build_spec, choices_of, spec_from_plain
from evaluator.spec.options import FILTERS, Choices, merge, nest
from evaluator.store import Run, Store
from evaluator.store.trials import TrialFilter
from evaluator.store.upgrades import outdated_digests
from evaluator.suites import Suite

STALE_RETRY = "The stored retry answered other feedback, so it is not counted."
NO_RETRY = "No retry was stored for this failure, so none is counted."
OTHER_PROMPT = "The reply answered another prompt than the exercise now has."

_OF_THE_REPLIES = ("prompts", "replies", "agent", "server")
"""Conditions under which the replies were made. Grading them again changes none of these."""


_MAY_CHANGE = (
    "suite",
    "strict",
    "test_timeout",
    "auto_test_timeout",
    "reject_flagged",
    "name",
    "label",
)
"""What a regrade takes from the source run unless the caller gives it."""
_NOT_CARRIED = ("use_cache", "concurrency", "jobs", "sandbox")


def regrade_spec(source: Run, asked: Choices) -> RunSpec:
    """The source run's spec, with the little that a regrade may change."""
    build_spec(asked)  # Refuses a second source of edits.
    dropped = (*_NOT_CARRIED, "replies", "max_cost", *FILTERS)
    carried = choices_of(source.spec).items()
    kept = {key: value for key, value in carried if key not in dropped and value is not None}
    changes = {key: asked[key] for key in (*_MAY_CHANGE, *_NOT_CARRIED) if key in asked}
    return spec_from_plain(nest(merge(kept, changes, {"regrade": source.id})))


@dataclass(frozen=True)
class SourceRun:
    """The run whose replies are graded again."""

    run: Run
    exercises: frozenset[str]
    store: Store

    def replay(self, spec: RunSpec, suite: Suite) -> tuple[RunSpec, Solver]:
        """On those of the run's exercises that the suite still has, however it has grown."""
        exercises = [each for each in suite.exercises if each.id in self.exercises]
        if not exercises:
            raise InputError(
                f"The suite {suite.name} has none of the exercises of the run {self.run.id}. "
                "Name the right one in `selection.suite`.",
                "suite",
            )
        selection = replace(spec.selection, exercises=tuple(each.id for each in exercises))
        same = exercises_digest(exercises) == self.run.conditions["exercises"]
        same |= "exercises" in outdated_digests(self.run.conditions, exercises)
        return replace(spec, selection=selection), StoredReplies(self, same)

    async def caveat(self, exercise: Exercise, sample: int, options: TrialOptions) -> str:
        _, stored = await self.store.trials.get(self.run.id, (exercise.id, sample))
        prompt = opening_prompt(replace(self.run.spec, trial=options), exercise)
        return OTHER_PROMPT if stored and stored[0].prompt != prompt else ""


def opening_prompt(spec: RunSpec, exercise: Exercise) -> tuple[Message, ...]:
    if spec.agent:
        return agent_prompt(exercise, spec.trial, (), exercise.stub)
    return first_prompt(exercise, spec.trial, architect=bool(spec.editor.model))


async def find_source_run(store: Store, run_id: str) -> SourceRun:
    run = await store.runs.get(run_id)
    if isinstance(run.spec.source, Imported):
        raise RefusedError(f"The run {run.id} was imported, so it has no replies to grade again.")
    if run.state.active:
        raise RefusedError(f"The run {run.id} is at work. Regrade it when it has stopped.")
    trials = await store.trials.page(run.id, TrialFilter(), None, run.summary.trials)
    return SourceRun(run, frozenset(trial.exercise for trial in trials), store)


@dataclass(frozen=True)
class StoredReplies(Solver):
    """A solver that reads one trial at a time, so a run of any size fits in memory."""

    source: SourceRun
    same_exercises: bool

    def conditions(self) -> Mapping[str, str | None]:
        run = self.source.run
        kept = {k: v for k, v in run.conditions.items() if k.partition(".")[0] in _OF_THE_REPLIES}
        return {"prompts": None, **kept, "regrade_of": run.id}

    async def answer(self, request: SolverRequest) -> Answer:
        run_id, index = self.source.run.id, len(request.earlier)
        key = request.exercise.id, request.sample
        record, stored = await self.source.store.trials.get(run_id, key)
        if index and not same_failure(stored[index - 1], request.earlier[-1], self.same_exercises):
            if index < len(stored):
                raise NoReply(STALE_RETRY)
            if record.graded:
                raise NoReply(NO_RETRY)
        if index < len(stored) and not (reply := stored[index].reply).unfinished:
            steps = tuple(replace(step, usage=_unpriced(step.usage)) for step in reply.steps)
            reply = replace(reply, usage=_unpriced(reply.usage), steps=steps)
            return Answer(stored[index].prompt, reply)
        if record.graded:
            raise NoReply(record.note)
        raise SolverError(
            f"The run {run_id} stopped before this reply. Resume that run, then this one."
        )


def _unpriced(usage: Usage) -> Usage:
    """The source run paid for it. No price at all, since 0 would make the model look free."""
    return replace(usage, cost=None) if usage.cost else usage
