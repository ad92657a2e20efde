"""Rust, in Cargo's layout.

A plain library is compiled by rustc directly, against crates that were built once. Any other
manifest goes through cargo. Only the hidden test files become test programs, so a solution's
unit tests and doc-tests neither run nor have to compile. Their sources are absent while the library
is compiled, and again once the programs are built.
"""

import json
import re
from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath

from evaluator.exercise import Files
from evaluator.languages.rust.crates import Manifest, build_crates, vendor_crates
from evaluator.languages.rust.libtest import (
    RUSTC,
    build_harness,
    compile_tests,
    run_tests,
    test_functions,
)
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.programs import run_in_turn
from evaluator.runners.runner import AgentEnvironment, Report, Runner, compile_solution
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
        self._harness = build_harness(environment)
        sources = self.test_sources("*.rs")
        self._programs = {
            path: source
            for path, source in sources.items()
            if re.fullmatch(r"tests/[^/]+(/main\.rs)?", path)
        }
        self._modules = _modules(sources, self._programs)
        self._hidden = [*self._programs, *self._modules]

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        sandbox.write({f"{sandbox.root}/home/.cargo/config.toml": self._config})
        programs = self._with_rustc(sandbox) if self._direct else self._with_cargo(sandbox, files)
        sandbox.run("rm", "-f", "--", *self._hidden)
        runs = {
            program: partial(run_tests, sandbox, [program], f"{path}::", self._sources(path))
            for path, program in programs.items()
        }
        return run_in_turn(sandbox, runs)

    def _sources(self, path: str) -> dict[str, str]:
        return {path: self._programs[path], **self._modules}

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment(files={".cargo/config.toml": self._config})

    def _with_rustc(self, sandbox: Sandbox) -> dict[str, str]:
        manifest = self._manifest
        options = (f"--edition={manifest.edition}", *self._crates)
        env = {"CARGO_MANIFEST_DIR": sandbox.folder, **manifest.variables}
        library = sandbox.output_path(f"lib{manifest.crate}.rlib")
        as_library = ("--crate-type=lib", f"--crate-name={manifest.crate}", "-o", library)
        sandbox.run("rm", "-f", "--", *self._hidden)
        compile_solution(sandbox, *RUSTC, *options, *as_library, "src/lib.rs", env=env)
        sandbox.write(self._modules)
        options += (self._harness, f"--extern={manifest.crate}={library}")
        programs = {path: sandbox.output_path(f"tests{n}") for n, path in enumerate(self._programs)}
        for path, program in programs.items():
            as_test = (f"--crate-name={_target(path).replace('-', '_')}", "-o", program)
            compile_tests(sandbox, path, self._programs[path], *options, *as_test, env=env)
        return programs

    def _with_cargo(self, sandbox: Sandbox, files: Files) -> dict[str, str]:
        targets = {_target(path): path for path in self._programs}
        cargo = ("cargo", f"--config=build.rustflags={json.dumps([self._harness])}", "-q")
        if any(re.search(r"\binclude|\bpath\b", source) for source in files.values()):
            # Cargo wants the files that its manifest names to be there.
            sandbox.run("chmod", "0", "--", *self._hidden)
            compile_solution(sandbox, *cargo, "build")
            sandbox.run("chmod", "644", "--", *self._hidden)
        build = (*cargo, "test", "--no-run", *(f"--test={name}" for name in targets))
        compile_solution(sandbox, *build)
        listing = sandbox.run(*build, "--message-format=json").output.splitlines()
        built = [json.loads(line) for line in listing if line.startswith('{"reason"')]
        return {
            targets[unit["target"]["name"]]: unit["executable"]
            for unit in built
            if unit.get("executable") and unit["target"]["kind"] == ["test"]
        }

    def declared(self) -> list[str]:
        return [name for source in self._programs.values() for name in test_functions(source)]


def _modules(sources: Mapping[str, str], programs: Mapping[str, str]) -> dict[str, str]:
    """The files that tests declare as modules. Any other is data, as a snippet to compile is."""
    declaration = r'\bmod (\w+);|(?:#\[path *= *|include!\()"[^"]*?([\w-]+)\.rs"'
    names = {a or b for source in sources.values() for a, b in re.findall(declaration, source)}
    return {
        path: source
        for path, source in sources.items()
        if path not in programs and PurePosixPath(path.removesuffix("/mod.rs")).stem in names
    }


def _target(path: str) -> str:
    return PurePosixPath(path).parts[1].removesuffix(".rs")
