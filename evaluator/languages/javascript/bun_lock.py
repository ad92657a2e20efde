"""Turns bun's lock file into npm's. Both say which version lies in which folder."""

import json
import re
from collections.abc import Mapping
from typing import Any

from evaluator.languages.javascript.manifests import read_package

_NAME = re.compile(r"(?:@[^/]+/)?[^/]+")
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])')
_KEPT = ("dependencies", "optionalDependencies", "peerDependencies")


def npm_lock(texts: Mapping[str, str]) -> str:
    """Without what is not from the registry. npm adds whatever else it misses."""
    text = _STRING_OR_LAST_COMMA.sub(lambda found: found[1] or "", texts["bun.lock"])
    lock = read_package(text, "bun.lock")
    folders = {each.get("name"): folder for folder, each in lock.get("workspaces", {}).items()}
    packages: dict[str, Any] = {"": {}}
    for place, (release, *rest) in lock.get("packages", {}).items():
        name, _, version = release.rpartition("@")
        if len(rest) == 3 and version[:1].isdigit():
            first, *others = names = _NAME.findall(place)
            top = folders.get(first) if others else None
            path = "/node_modules/".join([top, *others] if top else ["", *names]).lstrip("/")
            alias = {"name": name} if name != names[-1] else {}
            packages[path] = alias | {"version": version, "integrity": rest[2]} | _needs(rest[1])
    return json.dumps({"lockfileVersion": 3, "packages": packages})


def _needs(package: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: package[key] for key in (*_KEPT, "bin") if key in package}
    for key in ("os", "cpu"):
        if key in package:
            kept[key] = package[key] if isinstance(package[key], list) else [package[key]]
    if optional := package.get("optionalPeers"):
        kept["peerDependenciesMeta"] = {name: {"optional": True} for name in optional}
    return kept
