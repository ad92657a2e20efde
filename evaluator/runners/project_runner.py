"""What the runners of real projects share."""

import re
from abc import abstractmethod
from collections import ChainMap
from collections.abc import Mapping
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

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}|(?<=@)[0-9a-f]{6,8}\b|0xc000[0-9a-f]{6}")


class ProjectRunner(Runner):
    setup = ""
    """Shell lines that make the packages usable from the working folder, for the tests, an agent
    or a suite's own command. `prepare` sets them. They may run more than once."""

    @abstractmethod
    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        """A test file that can't be loaded is a failed test of its own name, since in a real
        project it may be so with the reference too. If none can, raise CompileError."""

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        report = self.run_tests(sandbox, files)
        cases = tuple(replace(c, name=_stable(c.name, sandbox)) for c in report.cases)
        # A project may also fail its run for a warning or a type error, which no task is about.
        failed = not cases or any(case.outcome is CaseOutcome.FAILED for case in cases)
        code = 0 if report.exit_code == 1 and not failed else report.exit_code
        return replace(report, cases=cases, exit_code=code)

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
        return sandbox.run("sh", "-c", f'{self.shell_setup}\nexec "$@"', "sh", *words, env=env)

    @cached_property
    def shell_setup(self) -> str:
        return self.setup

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

    def text(self, path: str) -> str:
        return without_bom(self.files.get(path, b"").decode(errors="replace"))


def with_unloadable(report: Report, unloadable: Mapping[str, str]) -> Report:
    """Adds the parts of a project (name -> complaint) that could not be compiled or loaded."""
    if unloadable and not report.cases:
        raise CompileError("\n".join(dict.fromkeys(unloadable.values())))
    failed = (Case(name, CaseOutcome.FAILED, why) for name, why in unloadable.items())
    return replace(report, cases=(*report.cases, *failed))


def _stable(name: str, sandbox: Sandbox) -> str:
    """A test's parameters may put paths and objects' addresses into its name."""
    return _ADDRESS.sub("…", name.replace(sandbox.folder, "."))
