"""Holds what a reference does on this machine against the tests that its task lists. Pure."""

from collections.abc import Sequence

from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import Expectation, passed_names
from evaluator.grading.repo_tasks import ReferenceFailsError, listed, steady_tests
from evaluator.limits import Limits
from evaluator.project_task import SweBenchTask
from evaluator.verdict import CaseOutcome

_FEW_TESTS, _FEW_SHARE = 3, 0.1


def from_lists(
    task: SweBenchTask, after: Sequence[RawResult], before: Sequence[RawResult], limits: Limits
) -> Expectation:
    """A few tests that passed before may need the network, or be slips of the official parser.
    More than a few mean that the environment is not the one that the task needs."""
    passing, reference = steady_tests(after, limits), after[0]
    skipped = {case.name for case in reference.cases if case.outcome is CaseOutcome.SKIPPED}
    unfixed = set(task.fail_to_pass) - passing
    left_out = set(task.pass_to_pass) - passing
    lost = left_out - skipped
    if unfixed or len(lost) > max(_FEW_TESTS, _FEW_SHARE * len(task.pass_to_pass)):
        failing = unfixed or lost
        why = next((c.message for c in reference.cases if c.name in failing and c.message), "")
        raise ReferenceFailsError(f"Its reference does not pass {listed(failing)} here. {why}")
    return Expectation(
        "reference",
        tuple(case.name for case in reference.cases if case.name in passing),
        max(result.seconds for result in after),
        passing_before=passing - (set(task.fail_to_pass) - passed_names(before[0].cases)),
        left_out=tuple(sorted(left_out)),
        usual_suspicions=frozenset(act for each in (*after, *before) for act in each.suspicions),
    )
