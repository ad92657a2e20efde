"""Finds released copies of a project among its packages. Its own tools often depend on one."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from evaluator.languages.javascript.scripts import Members


def released_copies(installed: Path, members: Members) -> list[Path]:
    """Whatever they are installed as. `installed` is the folder that `packages.install` gives."""
    own = {package.get("name") for package in members.values() if not package.get("private")}
    return sorted(path for path, name in _names(installed, tuple(members)) if name in own)


def needless_links(installed: Path, members: Members, copies: list[Path]) -> list[str]:
    """Those that lead from the project to a copy which it doesn't ask for. Tools don't use them."""
    links = []
    for folder, package in members.items():
        asked = {*package.get("dependencies", ()), *package.get("devDependencies", ())}
        modules = installed / folder / "node_modules"
        for link in _packages(modules):
            if link.resolve() in copies and str(link.relative_to(modules)) not in asked:
                links.append(str(link.relative_to(installed)))
    return links


@lru_cache(64)
def _names(installed: Path, folders: tuple[str, ...]) -> list[tuple[Path, str]]:
    waiting = [installed / folder / "node_modules" for folder in folders]
    waiting += installed.glob("node_modules/.pnpm/*/node_modules")
    found = []
    for modules in waiting:
        for package in (path for path in _packages(modules) if not path.is_symlink()):
            waiting.append(package / "node_modules")
            with suppress(OSError, ValueError, LookupError, TypeError):
                name = json.loads((package / "package.json").read_bytes())["name"]
                found.append((package.resolve(), str(name)))
    return found


def _packages(modules: Path) -> Iterator[Path]:
    yield from modules.glob("[!.@]*")
    yield from modules.glob("@*/*")
