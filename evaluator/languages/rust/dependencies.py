"""Fetches and compiles a project's crates, once. Cargo gets empty sources, so that no task is
shown the answer to another."""

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from posixpath import basename
from typing import Any

from evaluator.exercise import ProjectSettings
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.runtimes import use_runtime
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import write_files

_VERSION_FILES = ("rust-toolchain", "rust-toolchain.toml")
_VERSION = re.compile(rb"""(?m)^(?:(?:rust-version|channel) *= *["'])?(1\.\d+)""")
_WHAT = "the project's crates"
# The compiled crates are linked, not copied. Cargo rewrites its fingerprints.
_SETUP = """export CARGO_TARGET_DIR="$PWD/target"
[ -d "$CARGO_TARGET_DIR" ] || {{
  mkdir -p "$HOME/.cargo" target/debug; cp {built}/config.toml "$HOME/.cargo"
  cp -rs {built}/debug/deps {built}/debug/build target/debug
  find target/debug -name '*.d' -type l -delete
  cp -rp {built}/debug/.fingerprint target/debug; }}"""


def vendor(environment: BuildEnvironment, files: Mapping[str, bytes], runtime: str = "") -> Path:
    """Downloads the crates. Cargo gets none of the project's code or settings."""
    texts = (*manifests(files).values(), *(files.get(name, b"") for name in _VERSION_FILES))
    least = [found.decode() for text in texts for found in _VERSION.findall(text)]
    env = use_runtime(environment, TOOLCHAIN, runtime, least)

    def download(folder: Path) -> None:
        write_files(folder / "project", _skeleton(files))
        env["CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS"] = "fallback"
        command = ("cargo", "vendor", "--respect-source-config", folder / "vendor")
        printed = run_on_host(_WHAT, *command, cwd=folder / "project", env=env)
        sources = re.findall(r"(?m)^\[source\..*\n(?:[\w-]+ = .*\n)+", printed)
        (folder / "config.toml").write_text("".join(sources))

    return environment.fetch("cargo-project", manifests(files), _WHAT, download)


def build_dependencies(
    environment: BuildEnvironment, files: Mapping[str, bytes], project: ProjectSettings
) -> str:
    """Gives the shell lines that lend them to a sandbox."""
    config = (vendor(environment, files, project.runtime) / "config.toml").read_text()
    settings = {path: files[path] for path in files if path.startswith(".cargo/")}

    def build(folder: Path) -> None:
        (folder / "config.toml").write_text(config)
        env = {"CARGO_TARGET_DIR": str(folder)}
        with environment.build_sandbox(folder) as sandbox:
            sandbox.write({f"{sandbox.root}/home/.cargo/config.toml": config})
            sandbox.write({**_skeleton(files), **settings})
            command = ("cargo", "build", "--workspace", "--keep-going", "--tests", *project.args)
            sandbox.run(*command, env=env)
            listed = sandbox.run("cargo", "metadata", "-q", "--no-deps", "--format-version=1")
            own = [p["name"] for each in json_lines(listed.output) for p in each["packages"]]
            # Cargo cleans by name alone, so this also takes a released copy of the project.
            sandbox.run("cargo", "clean", *(f"--package={name}" for name in own or "-"), env=env)

    built = environment.build("cargo-built", (settings, project.args), _WHAT, build)
    return _SETUP.format(built=shlex.quote(str(built)))


def manifests(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {p: files[p] for p in sorted(files) if basename(p) == "Cargo.toml" or p == "Cargo.lock"}


def _skeleton(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Cargo finds a package's targets by their files."""
    return {
        **{path: b"fn main() {}\n" for path in files if path.endswith(".rs")},
        **manifests(files),
    }


def json_lines(lines: str) -> list[dict[str, Any]]:
    records = []
    for line in lines.split("\n"):
        with suppress(ValueError):
            records += [json.loads(line)] if line.startswith("{") else []
    return records
