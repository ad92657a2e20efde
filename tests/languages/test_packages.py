"""A package that cannot be had spoils only the exercise that names it."""

from dataclasses import replace

import pytest

from evaluator.errors import BrokenExerciseError
from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from tests.product import starter

pytestmark = pytest.mark.toolchain


def edited(language, path, old, new):
    exercise = starter(f"{language}/clamp")
    text = exercise.support[path].decode()
    assert old in text
    return replace(exercise, support={**exercise.support, path: text.replace(old, new, 1).encode()})


def with_packages(packages):
    options = {"command": "true", "report": "r.xml", "packages": packages}
    return replace(starter(), runner="command", options=options)


BROKEN = {
    "npm": lambda: edited("javascript", "package.json", "{", '{"dependencies": {"ms": "99.0.0"},'),
    "cargo": lambda: edited(
        "rust", "Cargo.toml", "[package]", '[dependencies]\nitoa="99"\n[package]'
    ),
    "maven": lambda: edited("java", "build.gradle", "junit-bom:5", "junit-bom:0"),
    "go": lambda: edited("go", "go.mod", "\n", "\nrequire github.com/google/go-cmp v0.99.0\n"),
    "conda": lambda: with_packages("make=99"),
    "conda, misspelt": lambda: with_packages("elsewhere::" + "x" * 300),
}


@pytest.mark.parametrize("manager", BROKEN)
async def test_an_unavailable_package_breaks_its_exercise(manager):
    exercise = BROKEN[manager]()
    with pytest.raises(BrokenExerciseError, match=r"(Could not|Cannot) (fetch|install)"):
        await Grader().grade(exercise, exercise.stub, GradeOptions())
