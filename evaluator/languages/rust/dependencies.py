"""Fetches and compiles a project's crates, once. Cargo gets empty sources, so that no task is
shown the answer to another."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import basename
from typing import Any

from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.runtimes import use_runtime
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import write_files

_VERSION_FILES = ("rust-toolchain", "rust-toolchain.toml")
_VERSION = re.compile(rb"""(?m)^(?:(?:rust-version|channel) *= *["'])?(1\.\d+)""")
_UNIT = re.compile(r"/debug/\w+/[\w-]+(-[0-9a-f]{16})\b")
_PACKAGE = re.compile(rb"""(?m)^\[package\]\s*\n(?:[^\[\n].*\n|\n)*?name *= *["']([\w-]+)""")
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
    environment: BuildEnvironment, files: Mapping[str, bytes], vendored: Path, args: Sequence[str]
) -> str:
    """Gives the shell lines that lend them to a sandbox."""
    config = (vendored / "config.toml").read_text()
    settings = {path: files[path] for path in files if path.startswith(".cargo/")}

    def build(folder: Path) -> None:
        (folder / "config.toml").write_text(config)
        env = {"CARGO_TARGET_DIR": str(folder)}
        with environment.build_sandbox(folder) as sandbox:
            sandbox.write({f"{sandbox.root}/home/.cargo/config.toml": config})
            sandbox.write({**_skeleton(files), **settings})
            command = ("cargo", "build", "--workspace", "--keep-going", "--tests", *args)
            listing = sandbox.run(*command, "-q", "--message-format=json", env=env).output
            # `cargo clean` goes by name, and so would also take a release of the project.
            own = (r for r in json_lines(listing) if r.get("package_id", "").startswith("path+"))
            for unit in {unit for record in own for unit in _UNIT.findall(json.dumps(record))}:
                sandbox.run("sh", "-c", 'rm -rf "$0"/debug/*/*$1* "$0"/debug/.f*/*$1', folder, unit)

    built = environment.build("cargo-built", (settings, args, _UNIT.pattern), _WHAT, build)
    return _SETUP.format(built=shlex.quote(str(built)))


def released_copies(vendored: Path, files: Mapping[str, bytes]) -> tuple[Path, ...]:
    """The code of fetched crates that are releases of the workspace's own."""
    own = {name for text in manifests(files).values() for name in _PACKAGE.findall(text)}
    crates = (path.parent for path in vendored.glob("vendor/*/Cargo.toml"))
    return tuple(
        crate / "src"
        for crate in sorted(crates)
        if own.intersection(_PACKAGE.findall((crate / "Cargo.toml").read_bytes()))
        and (crate / "src").is_dir()
    )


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
