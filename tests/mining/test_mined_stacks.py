"""A small repository of each stack gives a valid task of each kind."""

import pytest

from evaluator.grading import Grader
from evaluator.languages import detect_project
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite
from tests.mining.repositories import findings_of
from tests.projects.samples import SAMPLES, files_of, make_repository

pytestmark = pytest.mark.toolchain

# Mining is the same for every test framework of a language, and a run of Gradle or Maven is slow.
KINDS = {name: ["commits", "bugs"] for name in SAMPLES if name != "gradle"}
KINDS |= {"jest": ["commits"], "node": ["bugs"], "maven": ["commits"], "vitest": ["commits"]}


@pytest.mark.parametrize(("name", "kind"), [(n, kind) for n in KINDS for kind in KINDS[n]])
async def test_a_mined_task_is_valid(name, kind, tmp_path):
    repository = make_repository(name, tmp_path / "repo")
    findings = await findings_of(repository, tmp_path / "suite", kind=kind, limit=1)
    assert findings[-1].exercise, findings
    [exercise] = load_suite(str(tmp_path / "suite")).exercises
    assert exercise.language == SAMPLES[name]["language"]
    [edited] = exercise.stub
    assert edited in detect_project(files_of(name)).source
    assert kind == "bugs" or edited == SAMPLES[name]["source"]
    assert ("The tests use these new" in exercise.instructions) == (kind == "commits")
    named = exercise.instructions.partition("The new tests include")[2]
    assert ("wrap" in named.lower()) == (kind == "commits")
    validation = await Grader().validate(exercise, GradeOptions())
    assert validation.status == "ok", validation.detail
    # Tests that a compile error hides at the start are not thereby to be fixed.
    assert kind == "bugs" or validation.tests_total == 1
