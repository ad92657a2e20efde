"""Grades a reply that the caller produced, outside any run."""

from dataclasses import dataclass, replace
from itertools import islice

from evaluator.attempt import Attempt, EditedFiles, Message, Reply
from evaluator.errors import InputError
from evaluator.exercise import Exercise, Solution, present
from evaluator.paths import is_plain_relative
from evaluator.runs.context import ServiceContext
from evaluator.runs.validation import require_gradable
from evaluator.solvers import SolverRequest, conversation
from evaluator.spec import GradeOptions, TrialOptions
from evaluator.trial import Evaluation, evaluate
from evaluator.trial.apply import Applier
from evaluator.verdict import Verdict


@dataclass(frozen=True)
class Submission:
    exercise: Exercise
    files: Solution
    reply: Reply
    prompt: tuple[Message, ...]
    """What the reply answers. Empty for the exercise's first prompt."""
    options: TrialOptions
    grading: GradeOptions
    caller: str
    """Callers take turns at the workers."""
    fail_fast: bool = False


@dataclass(frozen=True)
class Graded(Evaluation):
    next_prompt: tuple[Message, ...]


async def grade_reply(services: ServiceContext, submission: Submission) -> Graded:
    exercise, files, options = submission.exercise, submission.files, submission.options
    _require_editable(exercise, files, "files")
    if isinstance(payload := submission.reply.payload, EditedFiles):
        _require_editable(exercise, payload.files, "solution")
    grader, grading, queue = services.grader, submission.grading, submission.caller
    await grader.prepare([exercise])
    check = await grader.validate(exercise, replace(grading, use_cache=True), queue=queue)
    require_gradable(check)

    async def grade(edited: Solution) -> Verdict:
        revealed, early = _revealed(submission), submission.fail_fast
        return await grader.grade(
            exercise, edited, grading, queue, revealed=revealed, fail_fast=early
        )

    judged = await evaluate(Applier(exercise, files, options), submission.reply, grade)
    verdict = replace(judged.verdict, tests_total=judged.verdict.tests_total or check.tests_total)
    next_prompt = () if judged.solved else await _next_prompt(submission, judged)
    edit = replace(judged.edit, tool_calls=tuple(judged.reply.tool_calls))
    return Graded(judged.reply, edit, verdict, judged.feedback, next_prompt)


async def _next_prompt(submission: Submission, judged: Evaluation) -> tuple[Message, ...]:
    request = SolverRequest(submission.exercise, 0, judged.edit.files, (), submission.options)
    prompt = submission.prompt or await conversation(request)
    attempt = Attempt(1, 0, prompt, submission.reply, judged.edit, judged.verdict, judged.feedback)
    return await conversation(replace(request, earlier=(attempt,)))


def _revealed(submission: Submission) -> str:
    """The feedback in the conversation: what follows the task, less the solver's own code."""
    own = {line for text in present(submission.files).values() for line in text.split("\n")}
    told = [each.content for each in submission.prompt if each.role == "user"][1:]
    return "\n".join(line for text in told for line in text.split("\n") if line not in own)


def _require_editable(exercise: Exercise, files: Solution, field: str) -> None:
    for path in files:
        if not exercise.may_write(path) or not is_plain_relative(path):
            editable = ", ".join(islice(exercise.stub, 10))
            raise InputError(f"{path!r} is not editable in {exercise.id}. Edit {editable}.", field)
