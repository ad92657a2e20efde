"""Rust, with the built-in test harness.

A plain library is compiled by rustc directly, against crates that were built once. Any other
manifest goes through cargo. Only the hidden test files become test programs, so a solution's
unit tests and doc-tests neither run nor have to compile.
"""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from evaluator.exercise import Files
from evaluator.languages.base import AgentEnvironment, Language, Report, Runner, compile_solution
from evaluator.languages.cargo import TOOLCHAIN, Manifest, build_crates, vendor_crates
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case, CaseOutcome

_RUSTC = ("rustc", "-Cdebuginfo=0", "-Cembed-bitcode=no", "-Cstrip=debuginfo")
_OUTCOMES = {"ok": CaseOutcome.PASSED, "failed": CaseOutcome.FAILED, "ignored": CaseOutcome.SKIPPED}
_HIDDEN = "hidden_tests"


class Cargo(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        self._manifest = Manifest.parse(self.support_text("Cargo.toml"))
        self._config = vendor_crates(environment, self._manifest)
        files = {*self.exercise.stub, *self.exercise.support}
        self._direct = self._manifest.is_plain and "src/lib.rs" in files
        self._direct &= not any(
            re.fullmatch(r"build\.rs|src/main\.rs|src/bin/.*", f) for f in files
        )
        self._crates = (
            build_crates(environment, self._manifest, self._config) if self._direct else []
        )
        self._programs = [
            path
            for path in self.test_sources("*.rs")
            if re.fullmatch(r"tests/[^/]+(/main\.rs)?", path)
        ]

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        sandbox.write({f"{sandbox.root}/home/.cargo/config.toml": self._config})
        programs = self._with_rustc(sandbox) if self._direct else self._with_cargo(sandbox)
        reports = [_run(sandbox, program, f"{path}::") for path, program in programs.items()]
        return Report(
            tuple(case for report in reports for case in report.cases),
            "".join(report.output for report in reports),
            max((report.exit_code for report in reports), default=0),
        )

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment(files={".cargo/config.toml": self._config})

    def _with_rustc(self, sandbox: Sandbox) -> dict[str, str]:
        manifest = self._manifest
        rustc = (*_RUSTC, f"--edition={manifest.edition}", *self._crates)
        env = {"CARGO_MANIFEST_DIR": sandbox.folder, **manifest.variables}
        library = sandbox.output_path(f"lib{manifest.crate}.rlib")
        as_library = ("--crate-type=lib", f"--crate-name={manifest.crate}", "-o", library)
        compile_solution(sandbox, *rustc, *as_library, "src/lib.rs", env=env)
        programs = {path: sandbox.output_path(f"tests{n}") for n, path in enumerate(self._programs)}
        for path, program in programs.items():
            as_test = ("--test", f"--extern={manifest.crate}={library}", "-o", program)
            compile_solution(sandbox, *rustc, *as_test, path, env=env)
        return programs

    def _with_cargo(self, sandbox: Sandbox) -> dict[str, str]:
        targets = {_target(path): path for path in self._programs}
        build = ("cargo", "test", "-q", "--no-run", *(f"--test={name}" for name in targets))
        compile_solution(sandbox, *build)
        listing = sandbox.run(*build, "--message-format=json").output.splitlines()
        built = [json.loads(line) for line in listing if line.startswith('{"reason"')]
        return {
            targets[unit["target"]["name"]]: unit["executable"]
            for unit in built
            if unit.get("executable") and unit["target"]["kind"] == ["test"]
        }

    def declared(self) -> list[str]:
        sources = self.test_sources(*self._programs).values()
        return [name for source in sources for name in _test_functions(source)]


class Appended(Runner):
    """The test file is a `#[cfg(test)] mod tests { … }` block that follows the answer."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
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
            self._tests.removeprefix("\ufeff"),
            count=1,
            flags=re.M,
        )
        if not renamed:
            tests = f"mod {_HIDDEN} {{ use super::*; {tests}\n}}"
        # The constant takes any attribute that the answer left dangling.
        sandbox.write({self._answer: f"{answer}\nconst _: () = ();\n{tests}\n{self._shared}"})
        edition = self.exercise.options.get("edition", "2021")
        options = (f"--edition={edition}", "--crate-name=solution", "--test", "-Awarnings")
        compile_solution(
            sandbox, *_RUSTC, *options, f"./{self._answer}", "-o", sandbox.output_path("tests")
        )
        return _run(sandbox, sandbox.output_path("tests"), "")

    def declared(self) -> list[str]:
        return list(_test_functions(self._tests))


def _target(path: str) -> str:
    return PurePosixPath(path).parts[1].removesuffix(".rs")


def _run(sandbox: Sandbox, program: str, prefix: str) -> Report:
    """The results come from the harness's log file; its output only explains failures."""
    log = f"{program}.log"
    options = ("--include-ignored", "--test-threads=1", "--nocapture", f"--logfile={log}")
    done = sandbox.run(program, *options, env={"CARGO_MANIFEST_DIR": sandbox.folder})
    output = re.sub(
        r"(?m)^(warning: `--logfile`|note: run with `RUST_BACKTRACE).*\n", "", done.output
    )
    pieces = re.split(
        r"(?m)^test (\S+)(?: - should panic)? \.\.\. ", output.split("\nfailures:\n")[0]
    )
    printed = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    cases = []
    for word, reason, name in re.findall(
        r"(?ms)^(ok|failed|ignored)(?:: (.*?))? (\S+)$", sandbox.text(log)
    ):
        shown = printed.get(name, "").strip().removesuffix("FAILED")
        message = "" if word == "ok" else f"{shown[-4000:]}{reason}"
        cases.append(Case(prefix + name, _OUTCOMES[word], message))
    return Report(tuple(cases), output, done.code)


def _test_functions(source: str) -> Iterator[str]:
    source = re.sub(r"(?ms)^( *)#\[cfg\(feature[^\n]*\s*mod .*?^\1\}", "", source)
    for attributes, name in re.findall(r"(?m)((?:^\s*(?:#\[|///).*\n)+)\s*fn (\w+)", source):
        if "#[test]" in attributes and "#[cfg(" not in attributes:
            yield name


RUNNERS = {"cargo": Cargo, "rust-appended": Appended}
LANGUAGE = Language(
    name="rust",
    runner="cargo",
    flat_runner="rust-appended",
    suffixes=(".rs",),
    toolchain=TOOLCHAIN,
    test_files=("tests/*",),
    build_files=("Cargo.toml", "Cargo.lock", "build.rs"),
    new_files=("src/*.rs", "!src/main.rs", "!src/bin/*"),
)
