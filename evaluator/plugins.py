"""All that another package needs to add a language, an edit format, a suite layout or a solver.

These names stay compatible between releases; docs/extending.md describes them.
"""

from evaluator.attempt import Message, Reply, Usage
from evaluator.edits import EditFormat, Syntax
from evaluator.errors import BrokenExerciseError, InputError, SolverError
from evaluator.exercise import Exercise
from evaluator.languages import Language
from evaluator.runners.grammar import Grammar
from evaluator.runners.junit_runner import JUnitXmlRunner
from evaluator.runners.junit_xml import from_junit_xml
from evaluator.runners.project import Pins, Project
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import CompileError, Report, Runner, TamperedError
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
    "Grammar",
    "InputError",
    "JUnitXmlRunner",
    "Language",
    "Message",
    "ModelOptions",
    "Pins",
    "Project",
    "ProjectRunner",
    "Reply",
    "Report",
    "Runner",
    "Sandbox",
    "ScriptRunner",
    "SignedReport",
    "Solver",
    "SolverError",
    "SolverPlugin",
    "SolverRequest",
    "SuiteFolder",
    "SuiteLayout",
    "SuiteSettings",
    "Syntax",
    "TamperedError",
    "Toolchain",
    "Usage",
    "conversation",
    "from_junit_xml",
]
