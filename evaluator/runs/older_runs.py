"""Going on with a run that another release began. Where the two releases' digests can't be
compared, the run's stored first attempts show whether it is still the same run."""

from collections.abc import AsyncIterator
from dataclasses import replace

from evaluator import __version__
from evaluator.attempt import Attempt
from evaluator.exercise import Exercise
from evaluator.runs.conditions import require_same_plan
from evaluator.runs.plan import Plan
from evaluator.runs.regrading import opening_prompt
from evaluator.solvers import NoReply, SolverRequest
from evaluator.store import Run, Store
from evaluator.store.upgrades import outdated_digests

EARLIER_PROMPTS = "prompts.earlier"
"""The condition of a run some of whose replies answered an earlier release's prompts."""


async def continuing(store: Store, run: Run, plan: Plan) -> Plan:
    """The plan by which the run goes on. Raises `RefusedError` if the user changed a condition."""
    then, now = dict(run.conditions), dict(plan.conditions)
    doubted = outdated_digests(then, plan.exercises.values())
    # The user's own templates are stored with the run, so only ours can have changed.
    doubted |= {"prompts"} if then.get("version") != __version__ else set()
    doubted = {name for name in doubted & then.keys() & now.keys() if then[name] != now[name]}
    changed = {name async for name in _changes(store, run, plan, doubted)} if doubted else set()
    if "prompts" in changed & doubted:
        then[EARLIER_PROMPTS] = then["prompts"]
    if earlier := (now | then).get(EARLIER_PROMPTS):
        then[EARLIER_PROMPTS] = now[EARLIER_PROMPTS] = earlier
    then |= {name: now[name] for name in doubted if name == "prompts" or name not in changed}
    require_same_plan(then, now)
    return replace(plan, conditions=now)


async def _changes(store: Store, run: Run, plan: Plan, doubted: set[str]) -> AsyncIterator[str]:
    seen = set()
    async for batch in store.trials.batches(run.id):
        for trial, attempts in batch:
            seen.add(trial.exercise)
            if not (attempts and (exercise := plan.exercises.get(trial.exercise))):
                continue
            first = attempts[0]
            if "replies" in doubted and not await _replays(plan, exercise, trial.sample, first):
                yield "replies"
            if first.prompt != opening_prompt(plan.spec, exercise):
                told = exercise.masks.hide("".join(each.content for each in first.prompt))
                yield "prompts" if exercise.instructions.strip() in told else "exercises"
    if seen != plan.exercises.keys():
        yield "exercises"


async def _replays(plan: Plan, exercise: Exercise, sample: int, first: Attempt) -> bool:
    try:
        answer = await plan.solver.answer(SolverRequest(exercise, sample, exercise.stub))
    except NoReply:
        return False
    return answer.reply.text == first.reply.text
