"""Which of a new task's tests count is for the grader to say, once."""

from dataclasses import replace

import pytest

from evaluator.grading import Grader
from evaluator.grading.expectations import Foreseen
from evaluator.grading.jobs import PreparedExercise, RawResult
from evaluator.grading.repo_tasks import ReferenceFailsError
from evaluator.project_task import ProjectTask
from evaluator.spec import GradeOptions
from evaluator.verdict import Case, CaseOutcome, Status
from tests.mining.repositories import CORE, ROUNDED_UP, TEST, commit, crates, task_of


class Scripted:
    """A worker whose reference fails these tests, run after run."""

    slots = 1

    def __init__(self, *failing, start=None):
        self.failing, self.start, self.jobs = list(failing), start, []

    async def prepare(self, exercise, fetch):
        return PreparedExercise("", ("",))

    async def run(self, job):
        self.jobs.append(job)
        solved = job.files == job.exercise.reference
        if not solved and self.start:
            return self.start
        failed = (self.failing.pop(0) if self.failing else "") if solved else "new"
        outcomes = {False: CaseOutcome.PASSED, True: CaseOutcome.FAILED}
        cases = tuple(Case(name, outcomes[name in failed]) for name in ("new", "old", "odd"))
        return RawResult(None, cases, "", int(bool(failed)), 1)


@pytest.fixture
def task(tmp_path):
    """No other test's runs are in the cache under its digest."""
    files = {"stub": {"a.py": str(tmp_path)}, "reference": {"a.py": "solved"}}
    return ProjectTask("python/a", "python-project", "?", tests={}, **files)


async def test_the_runs_that_settle_a_task_are_not_made_again_to_grade_it(task):
    worker = Scripted()
    expected = await Grader(backend=worker).settle(task)
    assert (expected.to_fix, len(worker.jobs)) == ({"new"}, 3)
    stored = replace(task, instructions="Do it.", tags=("commit",), left_out=expected.left_out)
    verdict = await Grader(backend=worker).grade(stored, {"a.py": "other"}, GradeOptions())
    assert (verdict.status, len(worker.jobs)) == ("failed", 4)


@pytest.mark.parametrize(
    ("failing", "seen", "runs"),
    [
        ("", Foreseen(passed={"new"}), 2),
        ("", Foreseen(passed={"new 12:01"}), 3),
        ("odd", Foreseen(passed={"new"}, always={"odd"}), 2),
        ("odd", Foreseen(passed={"new"}), 3),
    ],
)
async def test_the_reference_runs_again_only_for_what_no_other_run_has_shown(
    task, failing, seen, runs
):
    start = [Case("old", CaseOutcome.PASSED), Case("new", CaseOutcome.FAILED)]
    start += [Case("odd", CaseOutcome.FAILED if failing else CaseOutcome.PASSED)]
    worker = Scripted(failing, failing, start=RawResult(None, tuple(start), "", 1, 1))
    expected = await Grader(backend=worker).settle(task, foreseen=seen)
    stored = replace(task, left_out=expected.left_out)
    assert (await Grader(backend=worker).validate(stored, GradeOptions())).status == "ok"
    assert (expected.to_fix, len(worker.jobs)) == ({"new"}, runs)


async def test_a_test_that_fails_only_in_the_fresh_run_is_left_out(task):
    expected = await Grader(backend=Scripted("", "odd")).settle(task)
    assert (expected.names, expected.left_out) == (("new", "old"), ("odd",))


async def test_a_reference_that_fails_each_fresh_run_makes_no_task(task):
    with pytest.raises(ReferenceFailsError, match="when it is run again"):
        await Grader(backend=Scripted("", "odd", "", "", "", "old")).settle(task)


async def test_a_start_that_hangs_gets_little_time_and_only_once(task):
    worker = Scripted(start=RawResult(Status.TIMEOUT, (), ""))
    for _ in range(2):
        assert "new" in (await Grader(backend=worker).settle(task)).to_fix
    assert [job.limits.seconds for job in worker.jobs if job.files == task.stub] == [13]


@pytest.mark.toolchain
async def test_a_changed_test_that_does_not_load_is_all_there_is_to_fix(tmp_path):
    others = "\ndef test_other():\n    assert core.count(24) == 2\n"
    old = f"from crates import core\n\ndef test_size():\n    assert core.count(12) == 1\n{others}"
    new = f"from crates.core import SIZE\n{old.replace('(12)', '(SIZE)')}"
    crates(tmp_path / "repo", {**ROUNDED_UP, TEST: old})
    files = {CORE: f"{ROUNDED_UP[CORE]}SIZE = 12\n", TEST: new}
    commit(tmp_path / "repo", "Name the size of a crate", files)
    task = await task_of(tmp_path / "repo", tmp_path / "suite")
    verdict = await Grader().grade(task, task.reference, GradeOptions())
    assert verdict.fixed == (f"{TEST}::test_size",)
