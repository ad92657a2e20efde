"""Rust, with the built-in test harness.

A plain library is compiled by rustc directly, against crates that were built once. Any other
manifest goes through cargo. Only the hidden test files become test programs, so a solution's
unit tests and doc-tests neither run nor have to compile.
"""

import json
import re
from pathlib import PurePosixPath

from evaluator.exercise import Files
from evaluator.languages.runner import AgentEnvironment, Report, Runner, compile_solution
from evaluator.languages.rust.crates import Manifest, build_crates, vendor_crates
from evaluator.languages.rust.libtest import RUSTC, run_tests, test_functions
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment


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
        reports = [run_tests(sandbox, program, f"{path}::") for path, program in programs.items()]
        return Report(
            tuple(case for report in reports for case in report.cases),
            "".join(report.output for report in reports),
            max((report.exit_code for report in reports), default=0),
        )

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment(files={".cargo/config.toml": self._config})

    def _with_rustc(self, sandbox: Sandbox) -> dict[str, str]:
        manifest = self._manifest
        rustc = (*RUSTC, f"--edition={manifest.edition}", *self._crates)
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
        return [name for source in sources for name in test_functions(source)]


def _target(path: str) -> str:
    return PurePosixPath(path).parts[1].removesuffix(".rs")
