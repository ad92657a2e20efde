"""Keeps the crates that Cargo compiled of the untouched project, and lends them to a run.

Cargo goes by files' times. So a run gets only the crates that none of its changes went into, dated
after every source. Cargo builds the missing ones and, of itself, all that depends on them. Build
scripts can read any file, and are never kept.
"""

import re
from collections.abc import Collection
from pathlib import Path
from posixpath import dirname, join, normpath

from evaluator.runners.incremental import Inputs
from evaluator.runners.project_runner import Run
from evaluator.sandbox import Sandbox

_DEP_INFO = re.compile(r"(?:deps|examples)/[^/]+-([0-9a-f]{16})\.d")
_KEEP = """mkdir "$0" && cd target/debug &&
cp -rL --parents -t "$0" .fingerprint/*-"$1" $(find deps examples -type f -name "*-$1*")"""
_LEND = """touch target/lent && cp -r --remove-destination "$@" target/debug &&
find "$@" -type f -printf 'target/debug/%P\\0' | xargs -0 touch -r target/lent"""


def sources_of(sandbox: Sandbox, dep_info: str) -> list[str]:
    """The code that rustc read, as it lists it. The project's is relative to its folder."""
    listed = re.findall(r"(?m)^([^#\n].*\.rs):$", sandbox.text(dep_info))
    paths = (normpath(join(sandbox.folder, path.replace("\\ ", " "))) for path in listed)
    return [path.removeprefix(f"{sandbox.folder}/") for path in paths]


def keep(sandbox: Sandbox, folder: Path) -> dict[str, Inputs]:
    """By the hash in the names of each crate's files."""
    kept = {}
    for path in sandbox.files("target/debug"):
        if found := _DEP_INFO.fullmatch(path):
            sources = sources_of(sandbox, f"target/debug/{path}")
            # One from elsewhere may be the stand-in for a program that did not compile.
            own = sources and not any(each.startswith("/") for each in sources)
            if own and not sandbox.run("sh", "-c", _KEEP, folder / found[1], found[1]).code:
                # A new file nearby may be taken for a module.
                kept[found[1]] = Inputs(trees=frozenset(map(dirname, sources)))
    return kept


def lend(run: Run, crates: Collection[Path]) -> None:
    """They are copied, not linked: a test finds the project's programs beside its own."""
    if crates:
        run("sh", "-c", _LEND, "sh", *(f"{crate}/." for crate in crates))
