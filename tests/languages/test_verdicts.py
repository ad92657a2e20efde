"""Each fixture is a change to a right solution of the starter's `clamp`, and its verdict."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from evaluator.grading import Grader
from evaluator.languages import LANGUAGES
from evaluator.spec import GradeOptions
from tests.product import starter

pytestmark = pytest.mark.toolchain

FIXTURES = {
    path.stem: tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("fixtures").glob("*.toml"))
}
REQUIRED = {
    *("pass", "fail", "compile_error", "endless_loop", "memory_hog", "output_flood"),
    *("early_exit", "faked_output", "added_config", "own_tests", "debug_prints", "helper_file"),
}
FRESH = GradeOptions(use_cache=False, reject_flagged=False)


def solution(language, name):
    fixture = FIXTURES[language]
    case = fixture["cases"][name]
    first = fixture["wrong"] if case.get("wrong") else case.get("first", "")
    text = fixture["solution"].replace("@TOP@", case.get("top", "")).replace("@FIRST@", first)
    return {**starter(f"{language}/clamp").stub, fixture["file"]: text, **case.get("files", {})}


def clamp(language):
    return replace(starter(f"{language}/clamp"), limits={"memory_mb": 600, "output_mb": 1})


@pytest.mark.parametrize(
    ("language", "name"), [(key, name) for key, each in FIXTURES.items() for name in each["cases"]]
)
async def test_a_solution_gets_its_verdict(language, name):
    case = FIXTURES[language]["cases"][name]
    options = replace(FRESH, test_timeout=1) if case["verdict"] == "timeout" else FRESH
    verdict = await Grader().grade(clamp(language), solution(language, name), options)
    assert verdict.status == case["verdict"], verdict.output
    assert verdict.tests_total == 5
    if "passed" in case:
        assert verdict.tests_passed == case["passed"]
    assert (verdict.tests_passed == 5) == (verdict.status == "passed")
    if "says" in case:
        assert case["says"] in verdict.feedback
    assert bool(verdict.feedback) == (verdict.status != "passed")


def test_every_language_with_a_framework_has_the_required_fixtures():
    frameworks = {name for name, each in LANGUAGES.items() if each.runner != each.flat_runner}
    frameworks -= {"typescript"}  # The starter suite has none; tests/projects covers it.
    assert {name for name, each in FIXTURES.items() if set(each["cases"]) >= REQUIRED} == frameworks


@pytest.mark.parametrize("language", FIXTURES)
async def test_the_same_failure_gives_the_same_feedback_and_names_no_host_path(language):
    exercise, grader = clamp(language), Grader()
    first, second = [await grader.grade(exercise, exercise.stub, FRESH) for _ in range(2)]
    assert first.feedback == second.feedback
    assert "FAILED" in first.feedback
    assert "/tmp" not in first.feedback
    assert str(Path.home()) + "/" not in first.feedback


@pytest.mark.parametrize("language", FIXTURES)
async def test_with_no_reference_the_test_files_say_what_is_expected(language):
    exercise, grader = replace(clamp(language), reference=None), Grader()
    right = await grader.grade(exercise, solution(language, "pass"), FRESH)
    early = await grader.grade(exercise, solution(language, "early_exit"), FRESH)
    assert (right.status, right.tests_total, right.expected_from) == ("passed", 5, "test_files")
    assert (early.status, early.tests_total) == ("incomplete", 5)


async def test_a_go_panic_in_the_last_test_is_fed_back_beside_an_earlier_failure():
    code = """package clamp
    func Clamp(value, low, high int) (int, error) { return []int{0}[(low - 1) / 9], nil }"""
    verdict = await Grader().grade(clamp("go"), {"clamp.go": code}, FRESH)
    assert "want 5, nil" in verdict.feedback
    assert "FAILED: TestRejectsReversedBounds\npanic: runtime error: index out" in verdict.feedback
    assert "  at clamp.go:2" in verdict.feedback
