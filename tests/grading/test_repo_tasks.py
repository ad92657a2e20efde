"""Which tests of a repo task count. The worker is scripted, so that chance can be."""

import os
from dataclasses import replace

import pytest

from evaluator.grading import Grader
from evaluator.grading.jobs import PreparedExercise, RawResult
from evaluator.spec import GradeOptions
from evaluator.verdict import Case, CaseOutcome, Status
from tests.product import starter

OUTCOMES = {"+": CaseOutcome.PASSED, "-": CaseOutcome.FAILED}


class Scripted:
    """A file's text gives its runs, such as `+a -b | +a +b`. The last one repeats."""

    slots = 1

    def __init__(self):
        self.runs = []

    async def prepare(self, exercise, fetch):
        return PreparedExercise("scripted", ())

    async def run(self, job):
        runs = job.files["runs.txt"].split("|")
        words = runs[min(self.runs.count(job.files), len(runs) - 1)].split()
        self.runs.append(job.files)
        cases = tuple(Case(word[1:], OUTCOMES[word[0]]) for word in words if word[0] in OUTCOMES)
        stopped = Status.COMPILE_ERROR if words == ["typo"] else None
        return RawResult(stopped, cases, "", int(any(word[0] != "+" for word in words)))


def task(stub, reference, **changes):
    files = {"stub": {"runs.txt": stub}, "reference": {"runs.txt": reference}}
    return replace(starter(), instructions=os.urandom(8).hex(), repo_task=True, **files, **changes)


@pytest.mark.parametrize(
    ("stub", "reference", "status", "left_out"),
    [
        ("+old -new -bad", "+old +new -bad", "ok", ("bad",)),
        ("+old -new", "+old +new | -old +new", "ok", ("old",)),
        ("+old -new | -old -new", "-old +new", "ok", ("old",)),
        ("typo", "+old +new", "ok", ()),
        ("+renamed -new", "+new", "ok", ()),
        ("+old", "+old ", "stub_passes", ()),
        ("+old -bad", "+old -bad ", "reference_fails", ()),
        ("+old -new", "-old +new", "reference_fails", ()),
        ("+old -new", "+new crash", "reference_fails", ()),
        ("+old -new -bad", "+new -bad", "reference_fails", ()),
        ("+old -new", "typo", "reference_fails", ()),
    ],
)
async def test_validity(stub, reference, status, left_out):
    found = await Grader(backend=Scripted()).validate(task(stub, reference), GradeOptions())
    assert (found.status, found.left_out) == (status, left_out)
    assert all(name in found.detail for name in left_out)


@pytest.mark.parametrize(
    ("solution", "status", "credit", "broken"),
    [
        ("+old -a -b +bad", "failed", 0, ()),
        ("+old +a -b -bad", "failed", 1, ()),
        ("-old +a +b -bad", "failed", 2, ("old",)),
        ("+a +b -bad", "incomplete", 2, ("old",)),
        ("+old +a +b -bad", "passed", 2, ()),
    ],
)
async def test_only_the_tests_to_be_fixed_earn_credit(solution, status, credit, broken):
    exercise = task("+old -a -b -bad", "+old +a +b -bad")
    verdict = await Grader(backend=Scripted()).grade(
        exercise, {"runs.txt": solution}, GradeOptions()
    )
    assert (verdict.status, verdict.tests_passed, verdict.tests_total) == (status, credit, 2)
    assert (verdict.broken, verdict.left_out) == (broken, ("bad",))
    assert "bad" not in verdict.feedback


async def test_a_test_that_repeats_show_to_come_and_go_stays_left_out():
    exercise = task("+old -new", "+old +new | +old +new | +old +new | -old +new")
    await Grader(backend=Scripted()).validate(exercise, GradeOptions(), repeat=4)
    later = await Grader(backend=Scripted()).validate(exercise, GradeOptions())
    assert later.left_out == ("old",)


async def test_a_task_whose_unsteady_tests_are_known_costs_two_runs():
    worker, exercise = Scripted(), task("+old +odd -new", "+old -odd +new", left_out=("odd",))
    assert (await Grader(backend=worker).validate(exercise, GradeOptions())).status == "ok"
    assert len(worker.runs) == 2


@pytest.mark.parametrize(
    ("reference", "status"),
    [
        ("-slow +new | +slow +new", "ok"),
        ("-slow +new", "reference_fails"),
        ("-slow +new | +slow +new | -slow +new", "reference_fails"),
    ],
)
async def test_a_mined_task_drops_no_test_that_it_does_not_name(reference, status):
    exercise, grader = task("-slow -new", reference, left_out=()), Grader(backend=Scripted())
    found = await grader.validate(exercise, GradeOptions())
    assert (found.status, found.left_out) == (status, ())
    assert found.tests_total == 2 if status == "ok" else "slow" in found.detail
