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
        words = [word.replace("NOW", f"x{len(self.runs) * 'y'}") for word in words]
        cases = tuple(Case(word[1:], OUTCOMES[word[0]]) for word in words if word[0] in OUTCOMES)
        stopped = Status.COMPILE_ERROR if words == ["typo"] else None
        code = int(any(word[0] not in "+?" for word in words))
        return RawResult(
            stopped, cases, "", code, suspicions=tuple(w for w in words if w[0] == "?")
        )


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


async def test_a_task_whose_unsteady_tests_are_known_costs_three_runs():
    worker, exercise = Scripted(), task("+old +odd -new", "+old -odd +new", left_out=("odd",))
    assert (await Grader(backend=worker).validate(exercise, GradeOptions())).status == "ok"
    assert len(worker.runs) == 3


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


@pytest.mark.parametrize(
    ("stub", "reference", "solution", "status", "says"),
    [
        ("+old -new", "+old +new", "+old +new leak", "failed", "fails, with exit code 1"),
        ("+old -new", "+old +new", "+old +new -after_all", "failed", "test command fails"),
        ("+old -new", "+old +new lint", "+old +new lint ", "passed", ""),
        ("-new", "+odd +new | -odd +new", "-odd +new ", "passed", ""),
        ("+old -new", "+old +new", "+new", "incomplete", "They are: old"),
        ("+t[NOW] -new", "+t[NOW] +new", "+t[NOW] +new ", "passed", ""),
        ("+NOW -new", "+NOW +new", "+NOW +new ", "passed", ""),
        ("+t[NOW] -new", "+t[NOW] +new", "-t[NOW] +new", "failed", ""),
        ("-t[NOW] -new", "-t[NOW] +new", "-t[NOW] +new ", "passed", ""),
        ("+on:Fri,1 -new", "+on:Fri,1 +new", "+on:Sat,2 +new", "passed", ""),
        ("-t[a] +t[b]", "+t[a] +t[b]", "+t[b]", "incomplete", "t[a]"),
        ("+t[count] -new", "+t[count] +t[_up] +new", "+t[count] +new", "passed", ""),
        ("+t[count] -new", "+t[count] +t[_up] +new", "+t[count] -t[Bad] +new", "failed", ""),
        ("-new", "+new", "+new ?read", "tampered", "?read"),
        ("-new ?read", "+new", "+new ?read", "passed", ""),
    ],
)
async def test_the_projects_own_command_is_the_judge(stub, reference, solution, status, says):
    grader = Grader(backend=Scripted())
    verdict = await grader.grade(task(stub, reference), {"runs.txt": solution}, GradeOptions())
    assert verdict.status == status, verdict.feedback
    if says:
        assert says in verdict.feedback


@pytest.mark.parametrize("outcome", "+-")
async def test_a_mined_task_whose_names_change_is_valid_and_can_be_solved(outcome):
    varying = f"{outcome}t[NOW]"
    exercise = task(f"{varying} -new", f"{varying} +new", left_out=("t[then]", "t[later]"))
    grader = Grader(backend=Scripted())
    assert (await grader.validate(exercise, GradeOptions())).status == "ok"
    verdict = await grader.grade(exercise, {"runs.txt": f"+new {varying}"}, GradeOptions())
    assert verdict.status == "passed"


async def test_a_reference_that_passes_only_the_runs_that_it_is_judged_by_is_not_valid():
    exercise = task("+old -new", "+old +new | +new", left_out=())
    found = await Grader(backend=Scripted()).validate(exercise, GradeOptions())
    assert found.status == "reference_fails"
    assert "They are: old" in found.detail


async def test_tests_that_a_crash_hid_earn_no_credit():
    exercise = task("+a -panics", "+a +panics +b +c")
    grader, solution = Grader(backend=Scripted()), {"runs.txt": "+a -panics +b +c"}
    verdict = await grader.grade(exercise, solution, GradeOptions())
    assert (verdict.tests_passed, verdict.tests_total, verdict.fixed) == (0, 1, ())


async def test_a_check_that_is_newer_than_its_task_may_fail_with_the_reference():
    exercise = task("-new -(vet)", "+new -(vet)", left_out=())
    assert (await Grader(backend=Scripted()).validate(exercise, GradeOptions())).status == "ok"


async def test_a_name_that_changes_is_nothing_to_fix():
    exercise = task("+t[NOW]", "+t[NOW] ", left_out=())
    found = await Grader(backend=Scripted()).validate(exercise, GradeOptions())
    assert found.status == "stub_passes"
