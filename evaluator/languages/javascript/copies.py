"""Finds released copies of a project among its packages. Its own tools often depend on one."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from posixpath import basename

from evaluator.languages.javascript.scripts import Members

_CODE = re.compile(r"(.+?)(?<!\.d)\.[cm]?[jt]sx?")
_LAYOUT = b" \t\r;,'\"`"
_NO_LOGIC = re.compile(rb"/?\*|//|import|export[{*]|.*require\(|Object.defineProperty\(exports")
_SHORTEST_LINE, _FEWEST_LINES = 20, 8
_SHARE = 0.4
"""Of a project's files and lines. Its types are gone from a release, which is also older."""

_ByStem = dict[str, list[str]]
"""A package's files, by their names without the suffix."""


def released_copies(installed: Path, members: Members, source: Mapping[str, bytes]) -> list[Path]:
    """Those that have its name, whatever they are installed as, or its code under another name.
    `installed` is the folder that `packages.install` gives."""
    own = {package.get("name") for package in members.values() if not package.get("private")}
    found = {path for path, name in _names(installed, tuple(members)) if name in own}
    parts: dict[str, dict[str, bytes]] = defaultdict(dict)
    for path, data in source.items():
        parts[max((f for f in members if path.startswith(f"{f}/")), default="")][path] = data
    for part in parts.values():
        found.update(_holding(part, _code_files(installed, tuple(members))))
    return sorted(found)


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


def _holding(source: Mapping[str, bytes], packages: Mapping[Path, _ByStem]) -> Iterator[Path]:
    """Only files that are named as the project's are read, so a bundle is missed."""
    stems = {found[1] for path in source if (found := _CODE.fullmatch(basename(path)))}
    alike = {
        p: same for p in packages if len(same := stems & packages[p].keys()) > _SHARE * len(stems)
    }
    if not alike or len(lines := _lines(source.values())) < _FEWEST_LINES:
        return
    for package, same in alike.items():
        paths = (Path(path) for stem in same for path in packages[package][stem])
        theirs = _lines(path.read_bytes() for path in paths if path.is_file())
        if len(lines & theirs) >= max(_FEWEST_LINES, _SHARE * len(lines)):
            yield package


def _lines(files: Iterable[bytes]) -> set[bytes]:
    lines = {line for data in files for line in data.translate(None, _LAYOUT).split(b"\n")}
    return {line for line in lines if len(line) >= _SHORTEST_LINE and not _NO_LOGIC.match(line)}


@lru_cache(4)
def _code_files(installed: Path, folders: tuple[str, ...]) -> dict[Path, _ByStem]:
    packages: dict[Path, _ByStem] = {}
    for package, _ in _names(installed, folders):
        files = packages[package] = defaultdict(list)
        for folder, below, names in os.walk(package):
            below[:] = set(below) - {"node_modules"}
            for found in filter(None, map(_CODE.fullmatch, names)):
                files[found[1]].append(f"{folder}/{found[0]}")
    return packages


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
