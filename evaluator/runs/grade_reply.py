"""Grades a reply that the caller produced, outside any run."""

import asyncio
from dataclasses import dataclass, replace

from evaluator.attempt import Edit, Reply
from evaluator.edits import EditStatus
from evaluator.errors import InputError
from evaluator.exercise import Exercise, Files
from evaluator.options import GradeOptions, TrialOptions
from evaluator.paths import is_plain_relative
from evaluator.runs.checks import require_gradable
from evaluator.runs.context import ServiceContext
from evaluator.solvers.applying import apply_edit
from evaluator.solvers.prompting import feedback_for
from evaluator.verdict import Status, Verdict


@dataclass(frozen=True)
class Submission:
    exercise: Exercise
    files: Files
    reply: str
    options: TrialOptions
    grading: GradeOptions


@dataclass(frozen=True)
class Graded:
    edit: Edit
    verdict: Verdict
    feedback: str

    @property
    def solved(self) -> bool:
        return self.verdict.status is Status.PASSED


async def grade_reply(services: ServiceContext, submission: Submission) -> Graded:
    exercise, files, options = submission.exercise, submission.files, submission.options
    for path in files:
        if not exercise.may_write(path) or not is_plain_relative(path):
            editable = ", ".join(exercise.stub)
            raise InputError(f"{path!r} is not editable in {exercise.id}: {editable} is.", "files")
    edit = await asyncio.to_thread(apply_edit, exercise, files, Reply(submission.reply), options)
    verdict = Verdict(Status.NOT_RUN)
    if edit.status is EditStatus.APPLIED:
        await services.grader.prepare([exercise], submission.grading)
        check = await services.grader.validate(
            exercise, replace(submission.grading, use_cache=True)
        )
        require_gradable(check)
        verdict = await services.grader.grade(exercise, edit.files, submission.grading)
    return Graded(edit, verdict, feedback_for(edit, verdict, options))
