"""Runs a Cargo workspace's tests as `cargo test` does, with our harness in the test programs."""

import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from posixpath import basename

from evaluator.digest import digest
from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.rust import prebuilt, unit_tests
from evaluator.languages.rust.dependencies import (
    build_dependencies,
    released_copies,
    use_rust,
    vendor,
)
from evaluator.languages.rust.libtest import build_harness, run_tests
from evaluator.languages.rust.narrowing import INTEGRATION_TEST, holding, targets
from evaluator.languages.rust.workspace import Program, Workspace
from evaluator.runners.incremental import IncrementalRunner, Inputs
from evaluator.runners.programs import run_in_turn
from evaluator.runners.project_runner import failed_check, with_exit, with_unloadable
from evaluator.runners.runner import AgentEnvironment, CompileError, Report
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import CaseOutcome

_OWN_MACRO = re.compile(r"(?:macro_rules\s*!|\bas)\s*(assert\w*)")
_DISARMED = "It replaces the assertions: one that must fail did not."


class CargoProjectRunner(IncrementalRunner):
    suffix = ".rs"

    def prepare(self, environment: BuildEnvironment) -> None:
        if "--" in (args := self.exercise.project.args):
            raise BrokenExerciseError("Its `args` may hold only Cargo's own flags: remove `--`.")
        self.command = shlex.join(["cargo", "test", "--workspace", *args])
        env = use_rust(environment, self.files, self.exercise.project.runtime)
        self._harness = build_harness(environment)
        vendored = vendor(environment, self.files, env)
        self.setup = build_dependencies(environment, self.files, vendored, args)
        self._releases = released_copies(vendored, self.files)
        self._tests = self.test_sources("*.rs")
        given = [self.text(path) for path in self.files if path.endswith(".rs")]
        given += (text or "" for text in (self.exercise.reference or {}).values())
        macros = sorted(unit_tests.ASSERTIONS.keys() - _OWN_MACRO.findall("\n".join(given)))
        # No solver can know it, and the prebuilt programs have the same.
        self._tag = f"a{digest(environment.fingerprint, self._tests, given)[:16]}"
        # Files deeper in tests/ may be data, such as code that must not compile.
        self._planted = {
            path: unit_tests.plant(text, self._tag, macros)
            for path, text in self._tests.items()
            if INTEGRATION_TEST.fullmatch(path) or re.search(r"(^|/)src/", path)
        }

    def build_products(self, sandbox: Sandbox, folder: Path) -> Mapping[str, Inputs]:
        self._add_tests(sandbox, self.exercise.stub)
        with suppress(CompileError):
            self._workspace(sandbox).compile(())
        return prebuilt.keep(sandbox, folder)

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        joined, workspace = self._add_tests(sandbox, files), self._workspace(sandbox)
        prebuilt.lend(partial(self.run, sandbox), self.reusable(sandbox).values())
        built = workspace.build(targets(self.chosen, self.files))
        programs = [each for each in built if each.root not in workspace.unloadable]
        self._hide_tests(sandbox, programs, {p: files.get(p, self.text(p)) for p in joined})
        programs = holding(self.chosen, programs)
        sources = {**self._tests, **self.rewritten(files)}
        runs: dict[str, Callable[[], Report]] = {}
        if workspace.has_doctests and not (self.chosen or workspace.unloadable):
            runs["doc-tests"] = workspace.doctests
        runs |= {each.path: partial(self._run, sandbox, each, sources) for each in programs}
        planted = re.compile(rf" #\[test\] #\[should_panic\] fn {self._tag}.*")
        unloadable = {root: planted.sub("", why) for root, why in workspace.unloadable.items()}
        report = with_unloadable(run_in_turn(sandbox, runs), unloadable)
        cases = (
            failed_check(c.name, c.message) if c.name in unloadable and "examples/" in c.name else c
            for c in report.cases
        )
        return replace(report, cases=tuple(cases))

    def agent_environment(self) -> AgentEnvironment:
        return replace(super().agent_environment(), hidden=self._releases)

    def rewritten(self, files: Files) -> Files:
        return self._joined(files, self._tests)

    def _workspace(self, sandbox: Sandbox) -> Workspace:
        run = partial(self.run, sandbox)
        return Workspace(sandbox, run, self._harness, self.exercise.project.args)

    def _add_tests(self, sandbox: Sandbox, files: Files) -> list[str]:
        """Gives the source files that it rewrote. One that the solution deleted stays so."""
        joined = self._joined(files, self._tests | self._planted)
        joined = {path: text for path, text in joined.items() if sandbox.read(path) is not None}
        sandbox.write(self._planted | joined)
        sandbox.run("rm", "-rf", unit_tests.FOLDER)
        return list(joined)

    def _joined(self, files: Files, tests: Mapping[str, str]) -> dict[str, str]:
        """A solution's own tests give way to the hidden ones."""
        texts = {path: unit_tests.split(t)[0] for path, t in files.items() if path.endswith(".rs")}
        for hidden, text in tests.items():
            path = hidden.removeprefix(unit_tests.FOLDER)
            if path != hidden and (path in texts or path in self.exercise.support):
                texts[path] = unit_tests.join(texts.get(path, self.text(path)), text)
        return texts

    def _hide_tests(self, sandbox: Sandbox, programs: list[Program], untested: Files) -> None:
        """Once they are compiled. The files look old, so that Cargo builds nothing again."""
        compiled = {path for each in programs for path in each.sources if path in self._tests}
        emptied = {path: "" for path in compiled if basename(path) not in self.quoted_names}
        sandbox.write({**emptied, **untested})
        sandbox.run("touch", "-c", "-d", "@1", "--", *emptied, *untested)

    def _run(self, sandbox: Sandbox, program: Program, sources: Mapping[str, str]) -> Report:
        command = ("env", "EVALUATOR_SKIP_IGNORED=1", *program.command)
        own = {program.root: self.text(program.root), **sources}
        report = run_tests(sandbox, command, f"{program.root}::", own)
        planted = [case for case in report.cases if self._tag in case.name]
        disarmed = any(case.outcome is not CaseOutcome.PASSED for case in planted)
        said = rf"(?ms)^test (\S*{self._tag}\w+) \.\.\.$.*?^test \1 \w+\n"
        report = replace(
            report,
            cases=tuple(case for case in report.cases if self._tag not in case.name),
            output=re.sub(said, "", report.output),
            suspicions=(_DISARMED,) if disarmed else (),
        )
        return with_exit(report, program.root)
