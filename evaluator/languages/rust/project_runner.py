"""Runs a Cargo workspace's unit and integration tests. Doc-tests stand in editable comments."""

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from posixpath import basename, dirname, relpath
from typing import Any

from evaluator.exercise import Files
from evaluator.languages.rust import unit_tests
from evaluator.languages.rust.libtest import build_harness, run_tests
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.project_runner import ProjectRunner, with_unloadable
from evaluator.runners.runner import CompileError, Report, TamperedError, merge
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import write_files

_WHAT = "the project's crates"
_BUILD = ("cargo", "build", "--workspace", "--keep-going", "--offline")
_INTEGRATION_TEST = re.compile(r"(?:(?!.*\bsrc/).*/)?tests/([^/]+?)(?:/main)?\.rs")
_ASSERTION = re.compile(r"macro_rules\s*!\s*(?:r#)?((?:debug_)?assert(?:_eq|_ne)?|panic|matches)\b")
# The compiled crates are linked, not copied. Cargo rewrites its fingerprints.
_SETUP = """export CARGO_TARGET_DIR="$PWD/target"
[ -d "$CARGO_TARGET_DIR" ] || {{
  mkdir -p "$HOME/.cargo" target/debug; cp {built}/config.toml "$HOME/.cargo"
  cp -rs {built}/debug/deps {built}/debug/build target/debug
  cp -rp {built}/debug/.fingerprint target/debug; }}"""


def vendor(environment: BuildEnvironment, files: Mapping[str, bytes]) -> Path:
    """Downloads the crates. Cargo gets none of the project's code or settings."""
    environment.use(TOOLCHAIN)

    def download(folder: Path) -> None:
        write_files(folder / "project", _skeleton(files))
        env = environment.host_env(TOOLCHAIN)
        env["CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS"] = "fallback"
        command = ("cargo", "vendor", "--respect-source-config", folder / "vendor")
        printed = run_on_host(_WHAT, *command, cwd=folder / "project", env=env)
        sources = re.findall(r"(?m)^\[source\..*\n(?:[\w-]+ = .*\n)+", printed)
        (folder / "config.toml").write_text("".join(sources))

    return environment.fetch("cargo-project", _manifests(files), _WHAT, download)


class CargoProjectRunner(ProjectRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        config = (vendor(environment, self.files) / "config.toml").read_text()
        settings = {path: self.files[path] for path in self.files if path.startswith(".cargo/")}

        def build(folder: Path) -> None:
            """With empty sources, so that no task is shown the answer to another."""
            (folder / "config.toml").write_text(config)
            env = {"CARGO_TARGET_DIR": str(folder)}
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write({f"{sandbox.root}/home/.cargo/config.toml": config})
                sandbox.write({**_skeleton(self.files), **settings})
                sandbox.run(*_BUILD, "--tests", env=env)
                listed = sandbox.run("cargo", "metadata", "-q", "--no-deps", "--format-version=1")
                own = [p["name"] for each in _records(listed.output) for p in each["packages"]]
                sandbox.run(
                    "cargo", "clean", *(f"--package={name}" for name in own or "-"), env=env
                )

        built = environment.build("cargo-built", settings, _WHAT, build)
        self.setup = _SETUP.format(built=shlex.quote(str(built)))
        harness = shlex.quote(build_harness(environment))
        self._wrapper = (
            f'#!/bin/sh\ncase " $* " in *" --test "*) exec "$@" {harness};; esac\nexec "$@"\n'
        )

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        for path, text in files.items():
            given = self.text(path) + (self.exercise.reference or {}).get(path, "")
            if set(_ASSERTION.findall(text)) - set(_ASSERTION.findall(given)):
                raise TamperedError("It redefines a macro that the tests check their results with.")
        # A file that the solution deleted stays so.
        joined = {p: t for p, t in self.rewritten(files).items() if sandbox.read(p) is not None}
        sandbox.write(joined)
        programs, unloadable = self._build(sandbox)
        sources = {**self.test_sources("*tests/*.rs", "*test.rs", "*tests.rs"), **joined}
        reports = []
        for root, (program, folder) in sorted(programs.items()):
            script = f'cd {shlex.quote(folder)}\nexport CARGO_MANIFEST_DIR="$PWD"'
            script += " EVALUATOR_SKIP_IGNORED=1"
            start = _script(
                sandbox, "start", f'#!/bin/sh\n{script}\nexec {shlex.quote(program)} "$@"\n'
            )
            reports.append(
                run_tests(sandbox, start, f"{root}::", {root: self.text(root), **sources})
            )
        return with_unloadable(merge(reports), unloadable)

    def rewritten(self, files: Files) -> Files:
        """A solution's own tests give way to the hidden ones."""
        texts = {path: unit_tests.split(t)[0] for path, t in files.items() if path.endswith(".rs")}
        for hidden, tests in self.test_sources(f"{unit_tests.FOLDER}*").items():
            path = hidden.removeprefix(unit_tests.FOLDER)
            if path in texts or path in self.exercise.support:
                texts[path] = unit_tests.join(texts.get(path, self.text(path)), tests)
        return texts

    def _build(self, sandbox: Sandbox) -> tuple[dict[str, tuple[str, str]], dict[str, str]]:
        """By their root files: the programs with their folders, and what did not compile."""
        named = [found[1] for path in self.chosen if (found := _INTEGRATION_TEST.fullmatch(path))]
        renamed = any(
            re.search(rb"autotests|\[\[test\]\]", m) for m in _manifests(self.files).values()
        )
        narrow = named and len(named) == len(self.chosen) and not renamed
        narrow = narrow and all(b"#[" in self.files.get(path, b"") for path in self.chosen)
        targets = [f"--test={name}" for name in named] if narrow else ["--tests"]
        listing = sandbox.output_path("built.json")
        env = {"RUSTC_WORKSPACE_WRAPPER": _script(sandbox, "with-harness", self._wrapper)}
        command = (*_BUILD, "-q", *targets, "--message-format=json")
        done = self.run(sandbox, "sh", "-c", 'exec "$@" >"$0"', listing, *command, env=env)
        programs, unloadable = {}, dict[str, str]()
        for record in _records(sandbox.text(listing)):
            root = relpath(record.get("target", {}).get("src_path", "/"), sandbox.folder)
            if record.get("executable") and record["profile"]["test"]:
                programs[root] = (record["executable"], dirname(record["manifest_path"]))
            elif record.get("message", {}).get("level") == "error":
                said, new = unloadable.get(root, ""), record["message"]["rendered"]
                unloadable[root] = said if new in said else said + new
        if done.code and not (programs or unloadable):
            raise CompileError(done.output)
        return programs, unloadable


def _manifests(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {p: files[p] for p in sorted(files) if basename(p) == "Cargo.toml" or p == "Cargo.lock"}


def _skeleton(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Cargo finds a package's targets by their files."""
    return {
        **{path: b"fn main() {}\n" for path in files if path.endswith(".rs")},
        **_manifests(files),
    }


def _records(lines: str) -> list[dict[str, Any]]:
    records = []
    for line in lines.split("\n"):
        with suppress(ValueError):
            records += [json.loads(line)] if line.startswith("{") else []
    return records


def _script(sandbox: Sandbox, name: str, text: str) -> str:
    path = sandbox.output_path(name)
    sandbox.write({path: text})
    sandbox.run("chmod", "+x", path)
    return path
