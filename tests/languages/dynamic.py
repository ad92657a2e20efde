"""Small exercises in the languages whose tests run in an interpreter."""

from dataclasses import replace

from evaluator.exercise import Exercise
from evaluator.grading import Grader
from evaluator.grading.local import LocalBackend
from evaluator.spec import GradeOptions
from evaluator.toolchains import ToolchainResolver
from tests.product import starter

# Shared, so that each toolchain is probed once.
RESOLVER = ToolchainResolver()


def exercise(runner, solution, tests, **support):
    """`solution` is the file's name. With no reference, the tests say what is expected."""
    language = {"py": "python", "js": "javascript", "php": "php"}[solution.rpartition(".")[2]]
    tests = {path: text.encode() for path, text in tests.items()}
    support = {path: text.encode() for path, text in support.items()}
    if runner == "jest":
        base = starter("javascript/clamp")
        support = {**base.support, **support}
        return replace(base, stub={solution: ""}, tests=tests, support=support, reference=None)
    return Exercise(f"{language}/own", runner, "", {solution: ""}, tests, support, None, {}, ("*",))


async def grade(task, code, **more_files):
    files = {**task.stub, next(iter(task.stub)): code, **more_files}
    return await Grader(backend=LocalBackend(RESOLVER)).grade(
        task, files, GradeOptions(use_cache=False, reject_flagged=False)
    )
