"""One exercise, one solver: ask, apply, test, and feed the failure back."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial

from evaluator.attempt import Attempt, Calls, Edit, Outcome, Reply
from evaluator.edits import EditStatus
from evaluator.errors import SolverError
from evaluator.exercise import Exercise, Solution
from evaluator.solvers import NoReply, Solver, SolverRequest
from evaluator.solvers.solver import PartialAnswerError
from evaluator.spec import TrialOptions
from evaluator.trial.apply import Applier
from evaluator.trial.feedback import feedback_for
from evaluator.verdict import Status, Verdict
from evaluator.workspace import Workspace

Grade = Callable[[Solution], Awaitable[Verdict]]


@dataclass(frozen=True)
class Trial:
    exercise: Exercise
    sample: int
    options: TrialOptions
    solver: Solver
    grade: Grade
    record: Callable[[Attempt], Awaitable[None]]
    """Stores by (number, turn): the reply after each model call, then the judged attempt."""
    admit: Callable[[], AbstractAsyncContextManager[None]] = nullcontext
    """Is held from asking for a reply until that reply is stored."""


@dataclass(frozen=True)
class TrialResult:
    outcome: Outcome
    note: str = ""
    """Why the trial ended before its attempts were used up, if unsolved."""
    solution: Solution | None = None


@dataclass(frozen=True)
class Evaluation:
    reply: Reply
    """With the result of each tool call."""
    edit: Edit
    verdict: Verdict
    feedback: str

    @property
    def solved(self) -> bool:
        return self.verdict.status is Status.PASSED


async def run_trial(trial: Trial, stored: Sequence[Attempt] = ()) -> TrialResult:
    """Goes on from the stored attempts. An `EvaluatorError` passes through to the caller."""
    attempts = sorted(stored, key=lambda attempt: (attempt.number, attempt.turn))
    begun = attempts.pop() if attempts and attempts[-1].verdict is None else None
    workspace = Workspace(trial.exercise, attempts)
    while True:
        last = attempts[-1] if attempts else None
        if last and not begun and (outcome := outcome_after(last, trial.options)):
            solved = outcome is Outcome.SOLVED
            return TrialResult(outcome, solution=workspace.files if solved else None)
        try:
            attempts.append(await _attempt(trial, workspace, tuple(attempts), begun))
        except NoReply as reason:
            if last is None:
                raise SolverError(str(reason)).as_permanent() from None
            return TrialResult(Outcome.UNSOLVED, str(reason))
        begun = None


def outcome_after(attempt: Attempt, options: TrialOptions) -> Outcome | None:
    """None if the trial goes on."""
    if attempt.verdict is None:
        return None
    if attempt.verdict.status is Status.PASSED:
        return Outcome.SOLVED
    return Outcome.UNSOLVED if _next_turn(attempt, options)[0] > options.attempts else None


async def _attempt(
    trial: Trial, workspace: Workspace, earlier: tuple[Attempt, ...], begun: Attempt | None
) -> Attempt:
    """Asks until the reply is finished, then applies it and runs the tests."""
    files = workspace.files
    applier = Applier(trial.exercise, files, trial.options)
    attempt = begun or await _ask(trial, files, earlier)
    while attempt.reply.unfinished:
        answered = await asyncio.to_thread(applier.answer_calls, attempt.reply)
        attempt = await _ask(trial, files, earlier, replace(attempt, reply=answered))
    commit = partial(workspace.commit, attempt)
    done = await evaluate(applier, attempt.reply, trial.grade, attempt.turn, commit)
    attempt = replace(attempt, **vars(done))
    await trial.record(attempt)
    return attempt


async def _ask(
    trial: Trial, files: Solution, earlier: tuple[Attempt, ...], begun: Attempt | None = None
) -> Attempt:
    """One model call: a whole reply, or the next step of the attempt that is `begun`."""
    number, turn = _next_turn(earlier[-1] if earlier else None, trial.options)
    request = SolverRequest(
        trial.exercise, trial.sample, files, earlier, trial.options, begun, turn
    )
    async with trial.admit():
        try:
            answer = await trial.solver.answer(request)
        except PartialAnswerError as error:
            await trial.record(Attempt(number, turn, error.answer.prompt, error.answer.reply))
            raise
        attempt = Attempt(number, turn, answer.prompt, answer.reply)
        await trial.record(attempt)
    return attempt


async def evaluate(
    applier: Applier,
    given: Reply,
    grade: Grade,
    turn: int = 0,
    commit: Callable[[Solution], str] | None = None,
) -> Evaluation:
    """Applies a reply, runs the tests if they are due, and words the feedback. `commit` gives the
    edit its diff, and may block."""

    def apply() -> tuple[Reply, Edit]:
        reply, edit = applier.apply(given)
        return reply, replace(edit, diff=commit(edit.files)) if commit else edit

    exercise, options = applier.exercise, applier.options
    reply, edit = await asyncio.to_thread(apply)
    tests_are_due = not _may_mend(edit, reply, turn, options) and (
        edit.error is None or edit.files != applier.files or options.protocol.rules.always_tests
    )
    verdict = await grade(edit.files) if tests_are_due else Verdict(Status.NOT_RUN)
    if verdict.status is Status.PASSED:
        return Evaluation(reply, edit, verdict, "")
    told = await asyncio.to_thread(feedback_for, exercise, edit, verdict, options, reply.ending)
    return Evaluation(reply, edit, verdict, told)


def _next_turn(last: Attempt | None, options: TrialOptions) -> tuple[int, int]:
    if last is None:
        return 1, 0
    if last.edit and _may_mend(last.edit, last.reply, last.turn, options):
        return last.number, last.turn + 1
    return last.number + 1, 0


def _may_mend(edit: Edit, reply: Reply, turn: int, options: TrialOptions) -> bool:
    """Whether the solver gets another turn at a malformed edit without using up an attempt."""
    return (
        edit.status is EditStatus.MALFORMED
        and not reply.ending.ran_out_of_tokens
        and reply.payload != Calls()  # Each was answered as it came.
        and turn < options.protocol.rules.mending_turns
    )
