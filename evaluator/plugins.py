"""All that another package needs to add a language, an edit format or a suite layout.

These names stay compatible between releases; docs/extending.md describes them.
"""

from evaluator.edits import EditFormat, Syntax
from evaluator.errors import BrokenExerciseError, InputError
from evaluator.exercise import Exercise
from evaluator.languages import CompileError, Language, Report, Runner
from evaluator.languages.reports import from_junit_xml
from evaluator.languages.script import ScriptRunner
from evaluator.sandbox import Sandbox
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.settings import SuiteSettings
from evaluator.toolchains import BuildEnvironment, Toolchain
from evaluator.verdict import Case, CaseOutcome

__all__ = [
    "BrokenExerciseError",
    "BuildEnvironment",
    "Case",
    "CaseOutcome",
    "CompileError",
    "EditFormat",
    "Exercise",
    "InputError",
    "Language",
    "Report",
    "Runner",
    "Sandbox",
    "ScriptRunner",
    "SuiteFolder",
    "SuiteLayout",
    "SuiteSettings",
    "Syntax",
    "Toolchain",
    "from_junit_xml",
]
