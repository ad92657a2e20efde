"""Python."""

from pathlib import Path, PurePosixPath

from evaluator.edits import Syntax
from evaluator.languages.language import Language
from evaluator.languages.python.functions import Check, Differential
from evaluator.languages.python.project import PythonProject
from evaluator.languages.python.project_runner import PytestProject
from evaluator.languages.python.pytest import TESTS, Pytest
from evaluator.languages.python.refactor import Refactor
from evaluator.languages.python.script import PythonScript
from evaluator.languages.python.toolchain import TOOLCHAIN
from evaluator.runners.grammar import Grammar

__all__ = ["LANGUAGE", "TOOLCHAIN"]

_FOLDER = Path(__file__).parent


def _collected_path(path: str) -> str:
    """pytest passes over `tests/add.py`, which would also be imported in place of the answer."""
    file = PurePosixPath(path)
    if file.stem.startswith("test_") or file.stem.endswith("_test"):
        return path
    return str(file.with_stem(f"test_{file.stem}"))


LANGUAGE = Language(
    name="python",
    syntax=Syntax.read(_FOLDER),
    grammar=Grammar.read(_FOLDER),
    runners={
        "pytest": Pytest,
        "python-script": PythonScript,
        "python-check": Check,
        "python-differential": Differential,
        "python-refactor": Refactor,
        "python-project": PytestProject,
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
    frameworks={"pytest": rb"(?m)^[ \t]*(?:async )?def test"},
    test_path=_collected_path,
    projects=(PythonProject,),
    caches=("__pycache__", "*/pyvenv.cfg"),
    build_outputs=("build/*", "*.pyc"),
)
