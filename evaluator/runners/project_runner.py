"""What the runners of real projects share."""

import re
from abc import abstractmethod
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

from evaluator.exercise import Files
from evaluator.runners.runner import AgentEnvironment, CompileError, Report, Runner
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.text import without_bom, without_surrogates
from evaluator.verdict import Case, CaseOutcome

OWN_FOLDER = ".evaluator"
"""In a task's files, holds what we add to a project."""
TEST_FILES = "test_files"
"""The option that chooses test files, one a line."""
NO_CHECKS = "no_checks"
"""The option that leaves out the steps which can't change what a test does, such as a linter."""

_QUOTED_NAME = re.compile(rb"""["`/]([\w.-]{1,100}\.\w{1,9})["`]""")
_LAST_WORDS = 1500
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}|(?<=@)[0-9a-f]{6,8}\b|0xc000[0-9a-f]{6}")

Run = Callable[..., CommandResult]
"""`ProjectRunner.run`, bound to a sandbox."""


class ProjectRunner(Runner):
    command: str
    """The test command, as the project's developers would type it."""
    setup = ""
    """Shell lines that make the packages usable from the working folder, for the tests, an agent
    or a suite's own command. `prepare` sets them. They may run more than once."""
    has_checks = False
    """Whether it obeys `NO_CHECKS`."""

    @abstractmethod
    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        """A test file that can't be loaded is a failed test of its own name, since in a real
        project it may be so with the reference too. If none can, raise CompileError."""

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        report = self.run_tests(sandbox, files)
        cases = tuple(replace(c, name=_stable(c.name, sandbox)) for c in report.cases)
        return replace(report, cases=cases)

    def declared(self) -> list[str]:
        return [""]

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment(setup=self.setup)

    def rewritten(self, files: Files) -> Files:
        """Files that must change before the tests of this solution can run."""
        return {}

    def run(
        self, sandbox: Sandbox, *words: str | Path, env: Mapping[str, str] | None = None
    ) -> CommandResult:
        return sandbox.run("sh", "-c", f'{self.setup}\nexec "$@"', "sh", *words, env=env)

    @cached_property
    def files(self) -> Mapping[str, bytes]:
        """The project as the task starts."""
        stub = {path: without_surrogates(t).encode() for path, t in self.exercise.stub.items()}
        # Not a copy, since a mined suite's tasks share their files.
        fixed = cast("list[dict[str, bytes]]", [self.exercise.tests, self.exercise.support])
        return ChainMap(*fixed, stub)

    @cached_property
    def chosen(self) -> list[str]:
        """Empty if all of the tests are to run."""
        return self.exercise.options.get(TEST_FILES, "").splitlines()

    @cached_property
    def quoted_names(self) -> set[str]:
        """The names of files that the tests have in a string. Those may be read as data."""
        tests = self.exercise.tests
        found = (name for path in tests for name in _QUOTED_NAME.findall(tests[path]))
        return {name.decode() for name in found}

    def text(self, path: str) -> str:
        return without_bom(self.files.get(path, b"").decode(errors="replace"))


def with_unloadable(report: Report, unloadable: Mapping[str, str]) -> Report:
    """Adds the parts of a project (name -> complaint) that could not be compiled or loaded."""
    if unloadable and not report.cases:
        raise CompileError("\n".join(dict.fromkeys(unloadable.values())))
    failed = (Case(name, CaseOutcome.FAILED, why) for name, why in unloadable.items())
    return replace(report, cases=(*report.cases, *failed))


def failed_check(name: str, message: str) -> Case:
    """A part of the project's command that is no test. The brackets tell grading that it may fail
    with the reference too, though a task's `left_out` does not name it."""
    return Case(f"({name})", CaseOutcome.FAILED, message)


def with_exit(report: Report, name: str) -> Report:
    """A program that fails though none of its tests did, as for a leak, is a failed test."""
    if not report.exit_code or any(case.outcome is CaseOutcome.FAILED for case in report.cases):
        return report
    message = f"{report.output[-_LAST_WORDS:].strip()}\nIt exited with {report.exit_code}.".lstrip()
    return replace(report, cases=(*report.cases, failed_check(name, message)))


def _stable(name: str, sandbox: Sandbox) -> str:
    """A test's parameters may put paths and objects' addresses into its name."""
    return _ADDRESS.sub("…", name.replace(sandbox.folder, "."))
