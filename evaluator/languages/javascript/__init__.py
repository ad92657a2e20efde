"""JavaScript."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.javascript.asserts import NodeAssert
from evaluator.languages.javascript.jest import TESTS, Jest
from evaluator.languages.javascript.project import NodeProject
from evaluator.languages.javascript.project_runner import NodeProjectRunner
from evaluator.languages.javascript.script import NodeScript
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.languages.language import Language
from evaluator.runners.grammar import Grammar

_FOLDER = Path(__file__).parent
GRAMMAR = Grammar.read(_FOLDER)
_CONFIGS = ("*.config.js", "*.babelrc.js")

LANGUAGE = Language(
    name="javascript",
    syntax=Syntax.read(_FOLDER),
    grammar=GRAMMAR,
    runners={
        "jest": Jest,
        "node-script": NodeScript,
        "node-assert": NodeAssert,
        "node-project": NodeProjectRunner,
    },
    runner="jest",
    flat_runner="node-script",
    suffixes=(".js", ".mjs", ".cjs"),
    toolchain=TOOLCHAIN,
    test_files=(*TESTS, "__tests__/*"),
    build_files=("package.json", "package-lock.json", "babel.config.js", "jest.config.js"),
    new_files=("*.js", *(f"!{p}" for p in (*TESTS, *_CONFIGS, "*__*__/*", "*node_modules/*"))),
    template=_FOLDER / "template",
    projects=(NodeProject,),
    caches=("node_modules",),
)
