"""Rust."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.language import Language
from evaluator.languages.rust.appended import Appended
from evaluator.languages.rust.cargo import Cargo
from evaluator.languages.rust.project import CargoProject
from evaluator.languages.rust.project_runner import CargoProjectRunner
from evaluator.languages.rust.toolchain import TOOLCHAIN
from evaluator.runners.grammar import Grammar

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="rust",
    syntax=Syntax.read(_FOLDER),
    grammar=Grammar.read(_FOLDER),
    runners={"cargo": Cargo, "rust-appended": Appended, "cargo-project": CargoProjectRunner},
    runner="cargo",
    flat_runner="rust-appended",
    suffixes=(".rs",),
    toolchain=TOOLCHAIN,
    test_files=("tests/*",),
    build_files=("Cargo.toml", "Cargo.lock", "build.rs"),
    new_files=("src/*.rs", "!src/main.rs", "!src/bin/*"),
    template=_FOLDER / "template",
    bare_runner="rust-appended",
    projects=(CargoProject,),
    build_outputs=("target/*", "*.rlib", "*Cargo.lock"),
)
