"""Runs a project task's own tests first, for a caller who only asks whether it is solved."""

from dataclasses import replace

from cachetools import LRUCache

from evaluator.exercise import Exercise, Solution
from evaluator.grading.grader import Grader
from evaluator.languages import grammar_of
from evaluator.project_task import ProjectTask
from evaluator.runners.project import only
from evaluator.spec import GradeOptions
from evaluator.verdict import CaseOutcome, Status, Validity, Verdict

SLOW_SECONDS = 5
_MOST_SHARE = 0.5
"""Of the whole suite's time. A pass runs these tests twice."""

_narrowed: LRUCache[str, Exercise | None] = LRUCache(1024)


async def early_failure(
    grader: Grader, task: Exercise, files: Solution, options: GradeOptions, queue: str
) -> Verdict | None:
    """The verdict of the task's own tests if they fail. Otherwise all the tests must decide."""
    if not isinstance(task, ProjectTask):
        return None
    if task.digest not in _narrowed:
        _narrowed[task.digest] = await _narrow(
            grader, task, replace(options, use_cache=True), queue
        )
    if not (narrow := _narrowed[task.digest]):
        return None
    verdict = await grader.grade(narrow, files, options, queue)
    failed = any(case.outcome is CaseOutcome.FAILED for case in verdict.cases)
    return verdict if failed or verdict.status is Status.COMPILE_ERROR else None


async def _narrow(
    grader: Grader, task: ProjectTask, options: GradeOptions, queue: str
) -> Exercise | None:
    """None unless those tests are quick, and the reference passes them without the others."""
    if task.reference is None:
        return None
    whole = await grader.grade(task, task.reference, options, queue, as_reference=True)
    if whole.seconds < SLOW_SECONDS or not (own := _own_test_files(task, whole.fixed)):
        return None
    narrow = replace(task, options={**task.options, **only(own)}, left_out=whole.left_out)
    if (await grader.validate(narrow, options, queue=queue)).status is not Validity.OK:
        return None
    part = await grader.grade(narrow, task.reference, options, queue, as_reference=True)
    counted = {case.name for case in whole.cases}
    sound = part.status is Status.PASSED and all(case.name in counted for case in part.cases)
    return narrow if sound and part.seconds < _MOST_SHARE * whole.seconds else None


def _own_test_files(task: ProjectTask, to_fix: tuple[str, ...]) -> list[str]:
    """Those that the failing tests' names give, or else those that the task changes."""
    names = "\n".join(to_fix)
    sources = [path for path in task.tests if grammar_of(path)]
    named = [path for path in sources if path in names]
    return named or [path for path in sources if task.tests[path] != task.older_tests.get(path)]
