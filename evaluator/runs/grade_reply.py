"""Grades a reply that the caller produced, outside any run."""

from dataclasses import dataclass, replace

from evaluator.attempt import Reply
from evaluator.errors import InputError
from evaluator.exercise import Exercise, Files
from evaluator.paths import is_plain_relative
from evaluator.runs.context import ServiceContext
from evaluator.runs.validation import require_gradable
from evaluator.spec import GradeOptions, TrialOptions
from evaluator.trial import Judgement, judge
from evaluator.verdict import Verdict


@dataclass(frozen=True)
class Submission:
    exercise: Exercise
    files: Files
    reply: str
    options: TrialOptions
    grading: GradeOptions
    caller: str
    """Callers take turns at the workers."""


async def grade_reply(services: ServiceContext, submission: Submission) -> Judgement:
    exercise, files, options = submission.exercise, submission.files, submission.options
    for path in files:
        if not exercise.may_write(path) or not is_plain_relative(path):
            editable = ", ".join(exercise.stub)
            raise InputError(f"{path!r} is not editable in {exercise.id}: {editable} is.", "files")
    grader, grading, queue = services.grader, submission.grading, submission.caller

    async def grade(edited: Files) -> Verdict:
        await grader.prepare([exercise])
        cached = replace(grading, use_cache=True)
        require_gradable(await grader.validate(exercise, cached, queue=queue))
        return await grader.grade(exercise, edited, grading, queue)

    return await judge(exercise, files, Reply(submission.reply), options, grade)
