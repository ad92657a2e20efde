"""Runs a Cargo workspace's tests as `cargo test` does, with our harness in the test programs."""

import re
import secrets
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from posixpath import basename

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.rust import unit_tests
from evaluator.languages.rust.dependencies import (
    build_dependencies,
    manifests,
    released_copies,
    use_rust,
    vendor,
)
from evaluator.languages.rust.libtest import build_harness, run_tests
from evaluator.languages.rust.workspace import Program, Workspace
from evaluator.runners.programs import run_in_turn
from evaluator.runners.project_runner import ProjectRunner, failed_check, with_exit, with_unloadable
from evaluator.runners.runner import AgentEnvironment, Report
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import CaseOutcome

_INTEGRATION_TEST = re.compile(r"(?:(?!.*\bsrc/).*/)?tests/([^/]+?)(?:/main)?\.rs")
_OWN_MACRO = re.compile(r"(?:macro_rules\s*!|\bas)\s*(assert\w*)")
_DISARMED = "It replaces the assertions: one that must fail did not."


class CargoProjectRunner(ProjectRunner):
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
        self._tag = f"a{secrets.token_hex(8)}"
        # Files deeper in tests/ may be data, such as code that must not compile.
        self._planted = {
            path: unit_tests.plant(text, self._tag, macros)
            for path, text in self._tests.items()
            if _INTEGRATION_TEST.fullmatch(path) or re.search(r"(^|/)src/", path)
        }

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        # A file that the solution deleted stays so.
        joined = self._joined(files, self._tests | self._planted)
        joined = {path: text for path, text in joined.items() if sandbox.read(path) is not None}
        sandbox.write(self._planted | joined)
        sandbox.run("rm", "-rf", unit_tests.FOLDER)
        workspace = Workspace(
            sandbox, partial(self.run, sandbox), self._harness, self.exercise.project.args
        )
        programs = [
            p for p in workspace.build(self._targets()) if p.root not in workspace.unloadable
        ]
        self._hide_tests(sandbox, programs, {p: files.get(p, self.text(p)) for p in joined})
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

    def _joined(self, files: Files, tests: Mapping[str, str]) -> dict[str, str]:
        """A solution's own tests give way to the hidden ones."""
        texts = {path: unit_tests.split(t)[0] for path, t in files.items() if path.endswith(".rs")}
        for hidden, text in tests.items():
            path = hidden.removeprefix(unit_tests.FOLDER)
            if path != hidden and (path in texts or path in self.exercise.support):
                texts[path] = unit_tests.join(texts.get(path, self.text(path)), text)
        return texts

    def _targets(self) -> list[str]:
        named = [found[1] for path in self.chosen if (found := _INTEGRATION_TEST.fullmatch(path))]
        renamed = re.search(rb"autotests|\[\[test\]\]", b"".join(manifests(self.files).values()))
        narrow = len(named) == len(self.chosen) and not renamed
        narrow = narrow and all(b"#[" in self.files.get(path, b"") for path in self.chosen)
        return [f"--test={name}" for name in named] if narrow else []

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
