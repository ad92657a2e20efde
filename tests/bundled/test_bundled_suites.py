"""The bundled suites validate, and their tests catch plausible mistakes."""

import tomllib
from functools import cache
from pathlib import Path

import pytest

from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from evaluator.suites import bundled_suites, load_suite

pytestmark = pytest.mark.toolchain

HERE = Path(__file__).parent
FRESH = GradeOptions(use_cache=False)
SUITES = {name: load_suite(name).exercises for name in bundled_suites()}


def tasks(*suites):
    return [pytest.param(s, e, id=f"{s}:{e.id}") for s in suites for e in SUITES[s]]


@cache
def mistakes(suite):
    return tomllib.loads((HERE / "wrong" / f"{suite}.toml").read_text())


def edited(files, *edits):
    files = dict(files)
    for edit in edits:
        path = edit.get("file") or next(iter(files))
        assert files[path].count(edit["old"]) == 1, edit["mistake"]
        files[path] = files[path].replace(edit["old"], edit["new"])
    return files


@pytest.mark.parametrize(("suite", "exercise"), tasks(*SUITES))
async def test_the_reference_passes_and_the_stub_fails(suite, exercise):
    found = await Grader().validate(exercise, FRESH)
    assert found.status == "ok", found.detail
    # A repo task counts only the tests to be fixed.
    assert found.tests_total >= (4 if exercise.repo_task else 5)


@pytest.mark.parametrize(("suite", "exercise"), tasks("applied-php", "applied-rust"))
async def test_a_second_solution_passes_and_three_wrong_ones_fail(suite, exercise):
    grader, (name,) = Grader(), exercise.stub
    # Model-written from the prompt alone, with no sight of the tests or the reference.
    second = {name: (HERE / "from_prompts" / suite / name).read_text()}
    verdict = await grader.grade(exercise, second, FRESH)
    assert verdict.status == "passed", verdict.feedback
    assert len(mistakes(suite)[exercise.name]) >= 3
    for mistake in mistakes(suite)[exercise.name]:
        verdict = await grader.grade(exercise, edited(exercise.reference, mistake), FRESH)
        assert verdict.status == "failed", mistake["mistake"]


@pytest.mark.parametrize(("suite", "exercise"), tasks("maintenance"))
async def test_the_obvious_change_breaks_something_else(suite, exercise):
    obvious = edited(exercise.stub, *mistakes(suite)[exercise.name])
    verdict = await Grader().grade(exercise, obvious, FRESH)
    assert verdict.status == "failed"
    assert verdict.fixed
    assert verdict.broken
