"""Python."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.language import Language
from evaluator.languages.python.functions import Check, Differential
from evaluator.languages.python.pytest import TESTS, Pytest
from evaluator.languages.python.refactor import Refactor
from evaluator.languages.python.script import PythonScript
from evaluator.languages.python.toolchain import TOOLCHAIN

__all__ = ["LANGUAGE", "TOOLCHAIN"]

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="python",
    syntax=Syntax.read(_FOLDER),
    runners={
        "pytest": Pytest,
        "python-script": PythonScript,
        "python-check": Check,
        "python-differential": Differential,
        "python-refactor": Refactor,
    },
    runner="pytest",
    flat_runner="python-script",
    suffixes=(".py",),
    toolchain=TOOLCHAIN,
    test_files=(*TESTS, "tests/*"),
    build_files=("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "conftest.py"),
    new_files=("*.py", *(f"!{p}" for p in (*TESTS, "tests/*", "*conftest.py", "*customize.py"))),
    helper_names=("conftest",),
    template=_FOLDER / "template",
)
