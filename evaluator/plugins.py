"""All that another package needs to add a language, an edit format, a suite layout or a solver.

These names stay compatible between releases; docs/extending.md describes them.
"""

from evaluator.attempt import Message, Reply, Usage
from evaluator.edits import EditFormat, Syntax
from evaluator.errors import BrokenExerciseError, InputError, SolverError
from evaluator.exercise import Exercise
from evaluator.languages import CompileError, Language, Report, Runner
from evaluator.runners.junit_xml import from_junit_xml
from evaluator.runners.script import ScriptRunner
from evaluator.sandbox import Sandbox
from evaluator.solvers import Answer, Solver, SolverPlugin, SolverRequest, conversation
from evaluator.spec import ModelOptions
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.settings import SuiteSettings
from evaluator.toolchains import BuildEnvironment, Toolchain
from evaluator.verdict import Case, CaseOutcome

__all__ = [
    "Answer",
    "BrokenExerciseError",
    "BuildEnvironment",
    "Case",
    "CaseOutcome",
    "CompileError",
    "EditFormat",
    "Exercise",
    "InputError",
    "Language",
    "Message",
    "ModelOptions",
    "Reply",
    "Report",
    "Runner",
    "Sandbox",
    "ScriptRunner",
    "Solver",
    "SolverError",
    "SolverPlugin",
    "SolverRequest",
    "SuiteFolder",
    "SuiteLayout",
    "SuiteSettings",
    "Syntax",
    "Toolchain",
    "Usage",
    "conversation",
    "from_junit_xml",
]
