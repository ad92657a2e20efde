"""TypeScript."""

from dataclasses import replace
from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.javascript import GRAMMAR
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.languages.language import Language
from evaluator.languages.typescript.jest import TypeScriptJest

_FOLDER = Path(__file__).parent
_TESTS = ("*.spec.ts", "*.test.ts", "*.spec.tsx", "*.test.tsx")

LANGUAGE = Language(
    name="typescript",
    syntax=Syntax.read(_FOLDER),
    # Its tree is JavaScript's with a few more kinds.
    grammar=replace(
        GRAMMAR, suffixes={**dict.fromkeys((".ts", ".mts", ".cts"), "typescript"), ".tsx": "tsx"}
    ),
    runners={"jest-typescript": TypeScriptJest},
    runner="jest-typescript",
    suffixes=(".ts", ".tsx", ".mts", ".cts"),
    toolchain=TOOLCHAIN,
    test_files=(*_TESTS, "__tests__/*"),
    build_files=("package.json", "package-lock.json", "yarn.lock", "tsconfig.json"),
    new_files=("*.ts", *(f"!{p}" for p in (*_TESTS, "*.config.ts", "*__*__/*", "*node_modules/*"))),
)
