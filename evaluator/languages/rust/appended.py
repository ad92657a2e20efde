"""Rust in the flat layout: answer and tests are compiled as one file."""

import re

from evaluator.exercise import Files
from evaluator.languages.runner import Report, Runner, compile_solution
from evaluator.languages.rust.crates import Manifest, build_crates, vendor_crates
from evaluator.languages.rust.libtest import RUSTC, run_tests, test_functions
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_HIDDEN = "hidden_tests"


class Appended(Runner):
    """The test file is a `#[cfg(test)] mod tests { … }` block that follows the answer."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        self._crates: list[str] = []
        if text := self.support_text("Cargo.toml"):
            manifest = Manifest.parse(text)
            self._crates = build_crates(environment, manifest, vendor_crates(environment, manifest))
        self._answer = next(iter(self.exercise.stub))
        sources = self.test_sources("*.rs")
        self._tests = sources.pop(
            self.exercise.options.get("script") or min(sources, default=""), ""
        )
        self._shared = "\n".join(sources.values())

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        # The answer's own tests are compiled out, so they can neither clash nor fail.
        own_tests = r"^([ \t]*)#\[(cfg\(test\)|test)\]"
        answer = re.sub(own_tests, r"\1#[cfg(any())]", files.get(self._answer, ""), flags=re.M)
        # The import makes an answer's own `assert_eq!` an ambiguity, where it would silently win.
        tests, renamed = re.subn(
            r"^(\s*(?:pub )?mod )\w+(\s*\{(?:\s*#!\[.*\])*)",
            rf"\1{_HIDDEN}\2 #[allow(unused_imports)] use ::std::{{assert, assert_eq, assert_ne}};",
            self._tests,
            count=1,
            flags=re.M,
        )
        if not renamed:
            tests = f"mod {_HIDDEN} {{ use super::*; {tests}\n}}"
        # The constant takes any attribute that the answer left dangling.
        sandbox.write({self._answer: f"{answer}\nconst _: () = ();\n{tests}\n{self._shared}"})
        edition = self.exercise.options.get("edition", "2021")
        options = (
            f"--edition={edition}",
            "--crate-name=solution",
            "--test",
            "-Awarnings",
            *self._crates,
        )
        compile_solution(
            sandbox, *RUSTC, *options, f"./{self._answer}", "-o", sandbox.output_path("tests")
        )
        return run_tests(sandbox, sandbox.output_path("tests"), "")

    def declared(self) -> list[str]:
        return list(test_functions(self._tests))
