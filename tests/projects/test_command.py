"""A suite's own test command, with a set-up step and the project's packages."""

from dataclasses import replace

import pytest

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise
from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from tests.projects.samples import exercise_of, files_of, outcomes, run

pytestmark = pytest.mark.toolchain

PASS = "<testsuite><testcase name='t'/></testsuite>"


def shell_task(setup, command):
    options = {"setup": setup, "command": command, "report": "*.xml"}
    files = {"stub": {"a.sh": "mine"}, "tests": {"t.sh": b""}, "support": {"list": b"given"}}
    return Exercise("sh/a", "command", "", options=options, **files)


def test_what_the_set_up_leaves_is_there_for_the_tests_but_replaces_no_solution():
    setup = """test ! -e t.sh; test ! -e a.sh; cp list made; cp list ~/made; cp list $PACKAGES/made
    echo theirs >a.sh"""
    found = "$(cat made ~/made $PACKAGES/made a.sh)"
    result = run(shell_task(setup, f'[ {found} = givengivengivenmine ] && echo "{PASS}" >r.xml'))
    assert outcomes(result) == {"t": "passed"}, result.output


def test_a_report_that_the_set_up_wrote_counts_for_nothing():
    assert run(shell_task(f'echo "{PASS}" >r.xml', "test -f r.xml")).cases == ()


def test_a_set_up_that_fails_is_not_the_solutions_fault():
    with pytest.raises(BrokenExerciseError, match=r"`setup`.*no such tool"):
        run(shell_task("echo no such tool; false", "true"))


@pytest.mark.parametrize("mined", [True, False])
def test_the_command_gets_the_projects_packages(mined):
    files = files_of("python")
    exercise = exercise_of(files)
    options = {"command": "pytest -k installed --junitxml=r.xml", "report": "r.xml"}
    if mined:
        options |= {**exercise.options, "project": exercise.runner}
    else:
        exercise = replace(exercise, support={"pyproject.toml": files["pyproject.toml"]})
    result = run(replace(exercise, runner="command", options=options))
    assert outcomes(result) == {"tests.test_clamp.test_installed": "passed"}, result.output


async def test_a_report_that_does_not_parse_is_an_error_unless_a_solution_broke_it():
    task = replace(shell_task("", "cp a.sh r.xml"), reference={"a.sh": PASS})
    verdict = await Grader().grade(task, {"a.sh": PASS[:-3]}, GradeOptions())
    assert verdict.status == "incomplete"
    assert "report is not well-formed XML" in verdict.feedback
    with pytest.raises(BrokenExerciseError, match="report is not well-formed XML"):
        await Grader().grade(replace(task, reference=task.stub), task.stub, GradeOptions())
