"""Decides whether `unittest` alone runs an exercise as pytest would, which starts far slower."""

import ast
import re
from collections.abc import Mapping

from evaluator.exercise import Exercise

_CONFIGS = re.compile(r"(^|/)(conftest\.py|pyproject\.toml|setup\.cfg|\.?(pytest|tox)\.\w+)$")
# What pytest adds, or does in a way of its own.
_PYTEST_WAYS = re.compile(
    rb"pytest|__test__|runTest|expectedFailure|abstract|async def test|(?i:(set_?up|tear_?down)_?"
    rb"(class|module|method|function))|add(Class|Module)Cleanup|enter(Class|Module)Context"
)


def is_plain_unittest(exercise: Exercise, tests: Mapping[str, str]) -> bool:
    fixed = {**exercise.support, **exercise.tests}
    return (
        "__init__.py" not in {*fixed, *exercise.stub}
        and not any(map(_CONFIGS.search, fixed))
        and not any(_PYTEST_WAYS.search(fixed[path]) for path in fixed if path.endswith(".py"))
        and all(re.fullmatch(r"\w+\.py", path) and _only_test_cases(tests[path]) for path in tests)
    )


def _only_test_cases(source: str) -> bool:
    """pytest also collects functions and classes by their names, and explains a bare `assert`."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    cases, bases = [], {"unittest.TestCase", "TestCase"}
    for top in tree.body:
        if isinstance(top, ast.ClassDef) and bases.intersection(map(ast.unparse, top.bases)):
            cases.append(top)
            bases.add(top.name)
    if any(isinstance(node, ast.Assert) for node in ast.walk(tree)):
        return False
    others = (node for top in tree.body if top not in cases for node in ast.walk(top))
    return not any(_bound(node).lower().startswith(("test", "globals", "exec")) for node in others)


def _bound(node: ast.AST) -> str:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.name
    if isinstance(node, ast.alias) and node.name != "TestCase":
        return node.asname or node.name
    return node.id if isinstance(node, ast.Name) else ""
