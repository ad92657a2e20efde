"""Reads Cargo.toml, and fetches and builds the crates that it names."""

import itertools
import json
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evaluator.errors import BrokenExerciseError
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.runner import must_run
from evaluator.toolchains import BuildEnvironment, run_on_host

_DESCRIPTIVE = {"name", "version", "edition", "authors", "description", "license", "publish"}


@dataclass(frozen=True)
class Manifest:
    crate: str
    edition: str
    variables: dict[str, str]
    dependencies: dict[str, Any]
    """Of every kind."""
    is_plain: bool
    """Nothing in it changes how rustc is called, apart from the edition and the crates."""

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            table = tomllib.loads(text)
            package = table["package"]
            name = str(package["name"])
            kinds = ("build-dependencies", "dev-dependencies", "dependencies")
            dependencies = {k: v for kind in kinds for k, v in table.get(kind, {}).items()}
            plain = (
                set(table) <= {"package", "dependencies", "features", "lints"}
                and set(package) <= _DESCRIPTIVE
                and set(table.get("lints", ())) <= {"clippy"}
                and not table.get("features", {}).get("default")
                and all(isinstance(version, str) for version in dependencies.values())
            )
        except (tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError) as error:
            raise BrokenExerciseError(f"Its Cargo.toml is missing or broken: {error}") from error
        variables = {
            "CARGO_PKG_NAME": name,
            "CARGO_PKG_VERSION": str(package.get("version", "0.0.0")),
        }
        edition = str(package.get("edition", "2015"))
        return cls(name.replace("-", "_"), edition, variables, dependencies, plain)


def vendor_crates(environment: BuildEnvironment, manifest: Manifest) -> str:
    """Downloads the crates, running none of them. Gives the cargo config that finds them."""
    if not (project := _project(manifest)):
        return ""

    def download(folder: Path) -> None:
        for name, text in project.items():
            (folder / name).write_text(text)
        # The resolver then keeps to versions that this compiler can build.
        env = {
            **environment.host_env(TOOLCHAIN),
            "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback",
        }
        run_on_host("crates", "cargo", "vendor", "--respect-source-config", cwd=folder, env=env)

    what = f"the crates {', '.join(manifest.dependencies)}"
    folder = environment.fetch("crates", (project, environment.versions["rust"]), what, download)
    directory = json.dumps(str(folder / "vendor"), ensure_ascii=False)
    return f'[source.crates-io]\nreplace-with = "local"\n[source.local]\ndirectory = {directory}\n'


def build_crates(environment: BuildEnvironment, manifest: Manifest, config: str) -> list[str]:
    """The flags that give rustc the compiled crates."""
    if not (project := _project(manifest)):
        return []

    def build(folder: Path) -> None:
        with environment.build_sandbox(folder) as sandbox:
            sandbox.write({**project, ".cargo/config.toml": config})
            output = must_run(sandbox, "cargo", "build", "-v", "--lib", "--target-dir", folder)
        # The last command that cargo shows compiles the empty library against the crates.
        command = output[output.rindex("--crate-name dependencies") :].partition("`")[0]
        words = shlex.split(command)
        pairs = [(a, b) for a, b in itertools.pairwise(words) if a in ("--extern", "-L")]
        flags = [word.replace(".rmeta", ".rlib") for pair in pairs for word in pair]
        (folder / "flags.json").write_text(json.dumps(flags))

    folder = environment.build(
        "crates-built", project, f"the crates {', '.join(manifest.dependencies)}", build
    )
    return list(json.loads((folder / "flags.json").read_text()))


def _project(manifest: Manifest) -> dict[str, str]:
    """An empty library that depends on the same crates of the registry."""
    lines = []
    for name, spec in sorted(manifest.dependencies.items()):
        fields = spec if isinstance(spec, dict) else {"version": spec}
        if "git" in fields or "registry" in fields:
            raise BrokenExerciseError(f"Its crate {name} is not from the default registry.")
        if "path" not in fields:
            pairs = [f"{json.dumps(k)} = {json.dumps(v)}" for k, v in fields.items()]
            lines.append(f"{json.dumps(name)} = {{ {', '.join(pairs)} }}\n")
    head = (
        '[workspace]\n[package]\nname = "dependencies"\nedition = "2021"\n[lib]\npath = "lib.rs"\n'
    )
    return {"Cargo.toml": f"{head}[dependencies]\n{''.join(lines)}", "lib.rs": ""} if lines else {}
