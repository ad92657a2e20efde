"""Go."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.go.gotest import GoTest
from evaluator.languages.go.project import GoProject
from evaluator.languages.go.project_runner import GoProjectRunner
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.languages.language import Language
from evaluator.runners.grammar import Grammar

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="go",
    syntax=Syntax.read(_FOLDER),
    grammar=Grammar.read(_FOLDER),
    runners={"go-test": GoTest, "go-project": GoProjectRunner},
    runner="go-test",
    suffixes=(".go",),
    toolchain=TOOLCHAIN,
    test_files=("*_test.go",),
    build_files=("go.mod", "go.sum"),
    new_files=("*.go", "!*_test.go", "!vendor/*"),
    projects=(GoProject,),
)
