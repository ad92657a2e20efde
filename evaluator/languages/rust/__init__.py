"""Rust."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.language import Language
from evaluator.languages.rust.appended import Appended
from evaluator.languages.rust.cargo import Cargo
from evaluator.languages.rust.toolchain import TOOLCHAIN

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="rust",
    syntax=Syntax.read(_FOLDER),
    runners={"cargo": Cargo, "rust-appended": Appended},
    runner="cargo",
    flat_runner="rust-appended",
    suffixes=(".rs",),
    toolchain=TOOLCHAIN,
    test_files=("tests/*",),
    build_files=("Cargo.toml", "Cargo.lock", "build.rs"),
    new_files=("src/*.rs", "!src/main.rs", "!src/bin/*"),
    template=_FOLDER / "template",
)
