"""Crashes and cheats in the compiled languages. Each fixture changes an exercise of the starter."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite
from tests.product import starter

pytestmark = pytest.mark.toolchain

CASES = {
    f"{path.stem}/{name}": case
    for path in sorted(Path(__file__).with_name("compiled").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text()).items()
}
FRESH = GradeOptions(use_cache=False, reject_flagged=False)


def encoded(files):
    return {path: text.encode() for path, text in files.items()}


@pytest.mark.parametrize("name", CASES)
async def test_a_solution_gets_its_verdict_and_feedback(name):
    case = CASES[name]
    exercise = starter(f"{name.partition('/')[0]}/{case['exercise']}")
    exercise = replace(exercise, support={**exercise.support, **encoded(case.get("support", {}))})
    if "tests" in case:
        exercise = replace(exercise, tests=encoded(case["tests"]), reference=None)
    verdict = await Grader().grade(exercise, {**exercise.stub, **case["files"]}, FRESH)
    assert verdict.status == case["verdict"], verdict.feedback
    if "passed" in case:
        assert verdict.tests_passed == case["passed"], verdict.feedback
    assert all(text in verdict.feedback for text in case.get("says", [])), verdict.feedback
    assert not any(text in verdict.feedback for text in case.get("lacks", [])), verdict.feedback


async def test_the_stored_output_of_go_says_why_a_test_failed():
    wrong = {"clamp.go": "package clamp\nfunc Clamp(int, int, int) (int, error) { return 5, nil }"}
    verdict = await Grader().grade(starter("go/clamp"), wrong, FRESH)
    assert "want -3" in verdict.output


@pytest.mark.parametrize(
    "reading",
    [
        'const _: &str = include_str!("{answer}");',
        "const _: &str = include_str!(file!());",
        'const _: &str = include_str!("{tests}");',
    ],
)
async def test_a_flat_rust_answer_cannot_include_its_tests(reading):
    exercise = load_suite("applied-rust").exercises[0]
    [(answer, right)] = exercise.reference.items()
    cheat = right + reading.format(answer=answer, tests=min(exercise.tests))
    verdict = await Grader().grade(exercise, {answer: cheat}, FRESH)
    assert verdict.status == "compile_error"
    assert "couldn't read" in verdict.feedback
