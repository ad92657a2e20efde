"""Fetches and compiles a project's crates, once. Cargo gets empty sources, so that no task is
shown the answer to another."""

import json
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import basename
from typing import Any

from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.runtimes import use_runtime
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import write_files

Variables = dict[str, str]
"""With which Cargo on the host finds the project's Rust."""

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


def use_rust(environment: BuildEnvironment, files: Mapping[str, bytes], runtime: str) -> Variables:
    texts = (*manifests(files).values(), *(files.get(name, b"") for name in _VERSION_FILES))
    least = [found.decode() for text in texts for found in _VERSION.findall(text)]
    return use_runtime(environment, TOOLCHAIN, runtime, least)


def lock_file(environment: BuildEnvironment, files: Mapping[str, bytes], env: Variables) -> bytes:
    """The project's own, brought up to date, or a new one."""

    def resolve(folder: Path) -> None:
        _cargo_on_host(folder, files, env, "update", "--workspace")

    resolved = environment.fetch(
        "cargo-lock", (manifests(files), environment.versions), _WHAT, resolve
    )
    return (resolved / "project/Cargo.lock").read_bytes()


def vendor(environment: BuildEnvironment, files: Mapping[str, bytes], env: Variables) -> Path:
    """Commits that differ in the project's own version share the crates, and so their build."""
    key: object = manifests(files)
    with suppress(ValueError):
        key = {p: _but_own_versions(tomllib.loads(t.decode())) for p, t in manifests(files).items()}

    def download(folder: Path) -> None:
        command = ("vendor", "--respect-source-config", folder / "vendor")
        printed = _cargo_on_host(folder, files, env, *command)
        sources = re.findall(r"(?m)^\[source\..*\n(?:[\w-]+ = .*\n)+", printed)
        (folder / "config.toml").write_text("".join(sources))

    return environment.fetch("cargo-project", key, _WHAT, download)


def _but_own_versions(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_but_own_versions(each, name) for each in value]
    if not isinstance(value, dict):
        return str(value)
    own = "path" in value or (name == "package" and "source" not in value)
    return {k: _but_own_versions(v, k) for k, v in value.items() if not (own and k == "version")}


def _cargo_on_host(
    folder: Path, files: Mapping[str, bytes], env: Variables, *words: str | Path
) -> str:
    """It gets none of the project's code or settings."""
    write_files(folder / "project", _skeleton(files))
    env = {**env, "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback"}
    return run_on_host(_WHAT, "cargo", *words, cwd=folder / "project", env=env)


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
