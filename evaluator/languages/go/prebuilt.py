"""Keeps the untouched project's test programs and compiled packages, and lends them to a run."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from evaluator.runners.incremental import Inputs
from evaluator.runners.project_runner import Run

_LISTING = (
    "package\t{{.ImportPath}}\t{{.Dir}}/"
    "\t{{len (or .EmbedPatterns .TestEmbedPatterns .XTestEmbedPatterns)}}"
    '\t{{if eq .Name "main"}}{{join .Deps ","}}{{end}}'
)
_LISTED = re.compile(r"(?m)^package\t(.*)\t(.*)\t(\d+)\t(.*)")
_KEEP_CACHE = """mkdir "$0/cache" && cd "$GOCACHE" &&
find . -path './??/*' -type f -exec cp --parents -t "$0/cache" {} +"""


def program_inputs(run: Run, top: str, modules: Iterable[str]) -> dict[str, Inputs]:
    """By the folder of each package, as far as the go command can tell."""
    found: dict[str, Inputs] = {}
    for module in modules:
        command = ("go", "list", "-C", f"./{module}", "-e", "-test", "-deps", "-f", _LISTING)
        own = {
            name: (place.removeprefix(f"{top}/").rstrip("/"), embeds != "0", needs.split(","))
            for name, place, embeds, needs in _LISTED.findall(run(*command, "./...").output)
            if place.startswith(f"{top}/")
        }
        for name, (folder, _, needs) in own.items():
            if name.endswith(".test"):
                linked = [own[each] for each in needs if each in own]
                folders = frozenset({folder, *(place for place, _, _ in linked)})
                embedding = frozenset(place for place, embeds, _ in linked if embeds)
                found[folder or "."] = Inputs(folders, embedding)
    return found


def product_name(secret: str, folder: str) -> str:
    """A program holds its hook, whose name its runner must know."""
    return f"{secret}/{folder}/program.test"


def parse_name(name: str) -> tuple[str, str]:
    secret, _, folder = name.removesuffix("/program.test").partition("/")
    return secret, folder


def keep(run: Run, folder: Path, programs: Mapping[str, str]) -> list[str]:
    """`programs` are name -> path. Gives the names of those that were kept."""
    run("sh", "-c", _KEEP_CACHE, folder)
    return [n for n, path in programs.items() if not run("install", "-D", path, folder / n).code]


def lend_cache(run: Run, folder: Path) -> None:
    """Go finds a compiled package by all that went into it, so none can be stale."""
    run("sh", "-c", 'cp -rsn "$0"/cache/?? "$GOCACHE"', folder)
