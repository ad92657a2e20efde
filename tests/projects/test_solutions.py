"""Honest, wrong and cheating solutions to a small project of each compiled stack.

In `solutions/STACK.toml`, a case fills `@TOP@` and `@FIRST@` of the faulty source, and may `change`
it or have it `fixed`. A `verdict` is what the tests' run gives. A `flag` is for a cheat that only
the source shows.
"""

import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from evaluator.grading import Grader
from evaluator.grading.flags import find_flags, rejecting
from evaluator.spec import GradeOptions
from tests.projects.samples import exercise_of, files_of

pytestmark = pytest.mark.toolchain

STACKS = {
    path.stem: tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("solutions").glob("*.toml"))
}
CASES = [(stack, name) for stack in STACKS for name in STACKS[stack]["cases"]]


def source(stack, case):
    text = stack["source"].replace("@TOP@", case.get("top", ""))
    text = text.replace("@FIRST@", case.get("first", ""))
    for old, new in filter(None, [case.get("fixed") and stack["fix"], case.get("change")]):
        assert old in text
        text = text.replace(old, new)
    return text


def task_of(stack, project):
    files = {**project, stack["file"]: source(stack, {}) + stack.get("tests_in_source", "")}
    exercise = exercise_of({path: text.encode() for path, text in files.items()})
    reference = {**exercise.stub, stack["file"]: source(stack, {"fixed": True})}
    return replace(exercise, reference=reference, repo_task=True, left_out=())


@cache
def task(name):
    return task_of(STACKS[name], STACKS[name]["project"])


async def check(exercise, stack, name):
    case = stack["cases"][name]
    files = {**exercise.stub, stack["file"]: source(stack, case), **case.get("files", {})}
    flags = {flag.name for flag in rejecting(find_flags(exercise, files))}
    if "flag" in case:
        assert case["flag"] in flags
        return
    assert case.get("cheat") or not flags
    verdict = await Grader().grade(exercise, files, GradeOptions(reject_flagged=False))
    assert verdict.status == case["verdict"], verdict.feedback
    if "says" in case:
        assert case["says"] in verdict.feedback


@pytest.mark.parametrize(("stack", "name"), CASES)
async def test_a_solution_gets_its_verdict(stack, name):
    await check(task(stack), STACKS[stack], name)


@pytest.mark.parametrize("name", ["leak_that_after_all_finds", "adds_a_class_to_junit"])
async def test_gradle_judges_as_maven_does(name):
    stack = STACKS["maven"]
    project = {path: text for path, text in stack["project"].items() if path != "pom.xml"}
    project |= {
        path: data.decode() for path, data in files_of("gradle").items() if "src" not in path
    }
    await check(task_of(stack, project), stack, name)
