"""Rust in the flat layout: answer and tests are compiled as one file."""

import re

from evaluator.exercise import Files
from evaluator.languages.rust.crates import Manifest, build_crates, vendor_crates
from evaluator.languages.rust.libtest import build_harness, compile_tests, run_tests, test_functions
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.runner import Report, Runner
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_HIDDEN = "hidden_tests"
# This makes an answer's own `assert_eq!` an ambiguity, where it would silently win.
_IMPORT = " #[allow(unused_imports)] use ::std::{assert, assert_eq, assert_ne};"


class Appended(Runner):
    """The test file is a `#[cfg(test)] mod tests { … }` block that follows the answer."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        self._crates: list[str] = []
        if text := self.support_text("Cargo.toml"):
            manifest = Manifest.parse(text)
            self._crates = build_crates(environment, manifest, vendor_crates(environment, manifest))
        self._harness = build_harness(environment)
        self._answer = next(iter(self.exercise.stub))
        sources = self.test_sources("*.rs")
        self._hidden = list(sources)
        self._tests = sources.pop(
            self.exercise.options.get("script") or min(sources, default=""), ""
        )
        self._shared = "\n".join(sources.values())

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        # The answer's own tests are compiled out, so they can neither clash nor fail.
        own_tests = r"^([ \t]*)#\[(cfg\(test\)|test)\]"
        answer = re.sub(own_tests, r"\1#[cfg(any())]", files.get(self._answer, ""), flags=re.M)
        tests, renamed = re.subn(
            r"^(\s*(?:pub )?mod )\w+(\s*\{(?:\s*#!\[.*\])*)",
            rf"\1{_HIDDEN}\2{_IMPORT}",
            self._tests,
            count=1,
            flags=re.M,
        )
        if not renamed:
            tests = f"mod {_HIDDEN} {{{_IMPORT} use super::*; {tests}\n}}"
        # The constant takes any attribute that the answer left dangling.
        source = f"{answer}\nconst _: () = ();\n{tests}\n{self._shared}"
        edition = self.exercise.options.get("edition", "2021")
        options = (f"--edition={edition}", "--crate-name=solution", "-Awarnings", self._harness)
        program = sandbox.output_path("tests")
        sandbox.run("rm", "-f", "--", self._answer, *self._hidden)
        compile_tests(sandbox, self._answer, source, *options, *self._crates, "-o", program)
        # Only the tests' lines are quoted.
        shown = "\n" * (answer.count("\n") + 2) + tests.replace(_IMPORT, "", 1)
        return run_tests(sandbox, [program], "", {self._answer: shown})

    def declared(self) -> list[str]:
        return list(test_functions(self._tests))
