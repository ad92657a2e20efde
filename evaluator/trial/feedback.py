"""What a solver is told about an attempt that failed."""

from evaluator.attempt import Edit, Ending
from evaluator.edits import EditStatus
from evaluator.exercise import Exercise
from evaluator.grading.feedback import FEEDBACK_CHARACTERS, truncate_middle
from evaluator.prompts.conversations import feedback_text
from evaluator.spec import Feedback, TrialOptions
from evaluator.trial.redacting import without_values
from evaluator.verdict import CaseOutcome, Status, Verdict

_PLACEHOLDER = (
    "A comment in your edit stands for code that it left out, so that code is now missing from "
    "the file. Write all of it."
)


def feedback_for(
    exercise: Exercise, edit: Edit, verdict: Verdict, options: TrialOptions, ending: Ending
) -> str:
    """What to tell the solver about an attempt that did not pass. Empty if nothing went wrong."""
    tested = verdict.status is not Status.NOT_RUN
    if not tested and edit.status is EditStatus.APPLIED:
        return ""
    edit_error = edit.error or (_PLACEHOLDER if edit.placeholder else "")
    test_failure = _failure(exercise, verdict, options.feedback) if tested else ""
    return feedback_text(options, ending.ran_out_of_tokens, edit_error, test_failure)


def _failure(exercise: Exercise, verdict: Verdict, level: Feedback) -> str:
    if level is Feedback.FULL:
        return verdict.feedback or f"Result: {verdict.status}"
    # A compiler's errors quote the tests, and a solution can raise any text as it loads.
    if verdict.status not in (Status.FAILED, Status.INCOMPLETE):
        return f"Result: {verdict.status}"
    passed = sum(case.outcome is CaseOutcome.PASSED for case in verdict.cases)
    lines = [f"{passed} of {len(verdict.cases)} tests passed."]
    # Without a reference, the names are those of the solution's own run, which it can invent.
    if level is Feedback.NAMES and verdict.expected_from == "reference":
        missed = [case for case in verdict.cases if case.outcome is not CaseOutcome.PASSED]
        names = without_values((case.name for case in missed), exercise.tests.values())
        pairs = zip(missed, names, strict=True)
        lines += dict.fromkeys(f"{case.outcome.upper()}: {name}" for case, name in pairs)
    return truncate_middle("\n".join(lines), FEEDBACK_CHARACTERS)
