"""Grading a run's stored replies again, as a new run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evaluator.attempt import Attempt, Reply
from evaluator.errors import InputError, SolverError
from evaluator.exercise import Exercise
from evaluator.options import TrialOptions
from evaluator.runs.errors import RefusedError
from evaluator.solvers import NoReply, SolverRequest
from evaluator.solvers.prompting import agent_prompt, first_prompt
from evaluator.store import Run, RunSpec, Selection, Store
from evaluator.store.trials import TrialFilter
from evaluator.suites import Suite

STALE_RETRY = "The stored retry answered other feedback, so it is not counted."
NO_RETRY = "No retry was stored for this failure, so none is counted."
OTHER_PROMPT = "The reply answered another prompt than the exercise now has."

_OF_THE_REPLIES = ("prompts", "replies", "agent", "server")
"""Conditions under which the replies were made. Grading them again changes none of these."""


@dataclass(frozen=True)
class SourceRun:
    run: Run
    exercises: frozenset[str]
    store: Store

    def derive(self, asked: RunSpec) -> RunSpec:
        """The original's spec, with the little that a regrade may change."""
        spec, suite = self.run.spec, asked.selection.suite
        return replace(
            spec,
            regrade=self.run.id,
            replies="",
            selection=Selection(spec.selection.suite if suite == Selection.suite else suite),
            trial=replace(spec.trial, strict=spec.trial.strict or asked.trial.strict),
            grading=replace(
                asked.grading,
                test_timeout=asked.grading.test_timeout or spec.grading.test_timeout,
                fetch=asked.grading.fetch and spec.grading.fetch,
            ),
            pace=replace(asked.pace, max_cost=None),
            name=asked.name or spec.name,
            label=asked.label or spec.label,
        )

    def within(self, suite: Suite, spec: RunSpec) -> RunSpec:
        """The original's exercises that the suite still has, however it has grown."""
        ids = tuple(each.id for each in suite.exercises if each.id in self.exercises)
        if not ids:
            raise InputError(
                f"The suite {suite.name} has none of the exercises of the run {self.run.id}. "
                "Name the right one with --suite.",
                "suite",
            )
        return replace(spec, selection=replace(spec.selection, exercises=ids))

    def merge_conditions(self, conditions: Mapping[str, str]) -> dict[str, str]:
        def of_replies(name: str) -> bool:
            return name.partition(".")[0] in _OF_THE_REPLIES

        return {
            **{name: value for name, value in conditions.items() if not of_replies(name)},
            **{name: value for name, value in self.run.conditions.items() if of_replies(name)},
            "regrade_of": self.run.id,
        }

    async def caveat(self, exercise: Exercise, sample: int, options: TrialOptions) -> str:
        _, stored = await self.store.trials.get(self.run.id, (exercise.id, sample))
        if not stored:
            return ""
        prompt = first_prompt(exercise, options)
        if stored[0].reply.files is not None:
            request = SolverRequest(exercise, sample, exercise.stub, prompt, "", (), options)
            prompt = agent_prompt(request)
        return "" if stored[0].prompt == prompt else OTHER_PROMPT

    def solver(self, conditions: Mapping[str, str]) -> "StoredReplies":
        return StoredReplies(self, conditions["exercises"] == self.run.conditions["exercises"])


async def find_source_run(store: Store, run_id: str) -> SourceRun:
    run = await store.runs.get(run_id)
    if run.spec.imported:
        raise RefusedError(f"The run {run.id} was imported, so it has no replies to grade again.")
    if run.state.active:
        raise RefusedError(f"The run {run.id} is at work. Regrade it when it has stopped.")
    trials = await store.trials.page(run.id, TrialFilter(), None, run.summary.trials)
    return SourceRun(run, frozenset(trial.exercise for trial in trials), store)


@dataclass(frozen=True)
class StoredReplies:
    """A solver that reads one trial at a time, so a run of any size fits in memory."""

    original: SourceRun
    same_exercises: bool

    async def reply(self, request: SolverRequest) -> Reply:
        run_id, index = self.original.run.id, len(request.earlier)
        key = request.exercise.id, request.sample
        record, stored = await self.original.store.trials.get(run_id, key)
        if index and not self._same_failure(stored[index - 1], request.earlier[-1]):
            if index < len(stored):
                raise NoReply(STALE_RETRY)
            if record.graded:
                raise NoReply(NO_RETRY)
        if index < len(stored):
            reply = stored[index].reply
            # The original paid for it. No price at all, since 0 would make the model look free.
            return (
                replace(reply, usage=replace(reply.usage, cost=None)) if reply.usage.cost else reply
            )
        if record.graded:
            raise NoReply(record.note)
        raise SolverError(
            f"The run {run_id} stopped before this reply. Resume that run, then this one."
        )

    def _same_failure(self, then: Attempt, now: Attempt) -> bool:
        if not (then.edit and now.edit and then.verdict and now.verdict):
            return False
        if then.edit.files != now.edit.files:
            return False
        if then.feedback == now.feedback:
            return True
        # Tests may print addresses or random values, which make no other failure of the same one.
        return (
            self.same_exercises
            and then.edit.error == now.edit.error
            and then.verdict.status is now.verdict.status
            and _outcomes(then) == _outcomes(now)
        )


def _outcomes(attempt: Attempt) -> dict[str, str]:
    return {case.name: case.outcome for case in attempt.verdict.cases} if attempt.verdict else {}
