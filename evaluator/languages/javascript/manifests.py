"""Reads a project's package.json files, and strips them to what a package manager may see."""

import json
import re
from collections.abc import Mapping
from posixpath import dirname
from typing import Any

import yaml

from evaluator.errors import BrokenExerciseError

_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
# Getting a package from git runs its scripts, whatever the flags.
FROM_REGISTRY = re.compile(r"(?:npm:(?:@[\w.-]+/)?[\w.-]+@?|workspace:)?(?!\.)[\w.^~<>=*|+ -]*")


def read_package(text: str, path: str = "package.json") -> dict[str, Any]:
    try:
        return {**json.loads(text or "{}")}
    except (ValueError, TypeError) as error:
        raise BrokenExerciseError(f"Its {path} can't be read: {error}. Correct it.") from error


def members(texts: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """The package.json of the root and of each workspace, by folder."""
    root = read_package(texts.get("package.json", ""))
    listed = read_yaml(texts, "pnpm-workspace.yaml").get("packages") or root.get("workspaces", [])
    globs = listed.get("packages", []) if isinstance(listed, dict) else listed
    found = {"": root}
    for path, text in sorted(texts.items()):
        fitting = [glob for glob in globs if _fits(dirname(path), glob.removeprefix("!"))]
        if path.endswith("/package.json") and fitting and not fitting[-1].startswith("!"):
            found[dirname(path)] = read_package(text, path)
    return found


def for_npm(texts: Mapping[str, str]) -> dict[str, str]:
    found, workspace = members(texts), read_yaml(texts, "pnpm-workspace.yaml")
    own = {package.get("name") for folder, package in found.items() if folder}
    # bun has its catalogs in package.json.
    listed = found[""].get("workspaces")
    workspace = found[""] | (listed if isinstance(listed, dict) else {}) | workspace
    catalogs = {"": workspace.get("catalog", {}), **workspace.get("catalogs", {})}
    files = {}
    for folder, package in found.items():
        kept = essentials(package)
        for wanted in (kept[kind] for kind in _KINDS if kind in kept):
            for name, versions in list(wanted.items()):
                if name in own:
                    wanted[name] = "*"
                elif versions.startswith("catalog:"):
                    wanted[name] = catalogs.get(versions[8:], {}).get(name, "*")
                elif versions.startswith(("file:", "link:", "workspace:")):
                    del wanted[name]
                if not FROM_REGISTRY.fullmatch(wanted.get(name, "")):
                    raise not_from_registry(name)
        if not folder:
            kept["workspaces"] = list(found)[1:]
            if not re.search(r'": "(?!npm:)[^"]*[:/]', json.dumps(package.get("overrides", {}))):
                kept["overrides"] = package.get("overrides", {})
        files[f"{folder or '.'}/package.json"] = json.dumps(kept)
    return files


def essentials(package: Mapping[str, Any]) -> dict[str, Any]:
    """Without the version, so that releases share their packages."""
    tables = {
        key: dict(package[key]) for key in (*_KINDS, "peerDependenciesMeta") if key in package
    }
    return {"name": package.get("name", "project"), "version": "0.0.0", **tables}


def not_from_registry(name: str) -> BrokenExerciseError:
    return BrokenExerciseError(
        f"Its package {name} is not from the npm registry, and getting it would run its code "
        "outside a sandbox. Depend on a published version, or keep it in the project's workspaces."
    )


def read_yaml(texts: Mapping[str, str], path: str) -> dict[str, Any]:
    try:
        return {**(yaml.load(texts.get(path, ""), yaml.CSafeLoader) or {})}
    except (yaml.YAMLError, TypeError) as error:
        why = " ".join(str(error).split())
        raise BrokenExerciseError(f"Its {path} can't be read: {why}. Correct it.") from error


def _fits(folder: str, glob: str) -> bool:
    pattern = re.escape(glob.removeprefix("./").rstrip("/"))
    return bool(re.fullmatch(pattern.replace(r"\*\*", ".*").replace(r"\*", "[^/]*"), folder))
