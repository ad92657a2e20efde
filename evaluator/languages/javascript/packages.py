"""Resolves and installs a project's packages, with npm or pnpm.

On the host, a package manager gets only the manifests and the lock file, none of the project's
settings or hooks, and runs no script. Packages' own scripts run afterwards, in a sandbox.
"""

import json
import os
import re
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from posixpath import dirname
from typing import Any

import yaml

from evaluator.errors import BrokenExerciseError
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.languages.project_runner import OWN_FOLDER
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.cache import make_writable
from evaluator.toolchains.host import DownloadError, write_files

NPM_LOCK = f"{OWN_FOLDER}/package-lock.json"
PNPM_LOCK = f"{OWN_FOLDER}/pnpm-lock.yaml"
LINKS = "links.tar"
_WHAT = "the project's npm packages"
_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_NPM = ("--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps=false", "--force")
_PNPM = {"5": "pnpm@7.33.7", "6": "pnpm@8.15.9", "9": "pnpm@9.15.9"}
"""By the lock file's major version."""
_TARBALL = re.compile(r"https?://.*/-/.*\.tgz(#\w+)?")
# Getting a package from git runs its scripts, whatever the flags.
_FROM_REGISTRY = re.compile(r"(?:npm:(?:@[\w.-]+/)?[\w.-]+@?|workspace:)?(?!\.)[\w.^~<>=*|+ -]*")


def read_package(text: str, path: str = "package.json") -> dict[str, Any]:
    try:
        return {**json.loads(text or "{}")}
    except (ValueError, TypeError) as error:
        raise BrokenExerciseError(f"Its {path} can't be read: {error}. Correct it.") from error


def members(texts: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """The package.json of the root and of each workspace, by folder."""
    root = read_package(texts.get("package.json", ""))
    listed = _yaml(texts, "pnpm-workspace.yaml").get("packages") or root.get("workspaces", [])
    globs = listed.get("packages", []) if isinstance(listed, dict) else listed
    found = {"": root}
    for path, text in sorted(texts.items()):
        fitting = [glob for glob in globs if _fits(dirname(path), glob.removeprefix("!"))]
        if path.endswith("/package.json") and fitting and not fitting[-1].startswith("!"):
            found[dirname(path)] = read_package(text, path)
    return found


def resolve(
    environment: BuildEnvironment, texts: Mapping[str, str], date: datetime
) -> dict[str, str]:
    """A lock file that names no registry."""
    environment.use(TOOLCHAIN)
    if "pnpm-lock.yaml" in texts:
        pins = {
            PNPM_LOCK: re.sub(
                r",? ?tarball: '?http[^,}\s]*/-/[^,}\s]*", "", texts["pnpm-lock.yaml"]
            )
        }
        # The lock file may be out of date, or older than any pnpm that still runs.
        with suppress(BrokenExerciseError):
            install(environment, {**texts, **pins})
            return pins
    manifests = _for_npm(texts)
    lock = texts.get("npm-shrinkwrap.json") or texts.get("package-lock.json", "")
    given = {"package-lock.json": _without_hosts(lock)} if lock else {}
    yarn = "" if lock else texts.get("yarn.lock", "")

    def lock_file(folder: Path) -> None:
        env, errors = environment.host_env(TOOLCHAIN), []
        locks = {"yarn.lock": _for_npm_from_yarn(yarn, folder, env)} if yarn else given
        # A lock file may hold packages that are newer than its commit says it is.
        for limit in ((f"--before={date.isoformat()}",), ()):
            write_files(folder, manifests | locks)
            command = ("npm", "install", "--package-lock-only", *_NPM, *limit)
            try:
                run_on_host(_WHAT, *command, cwd=folder, env=env)
                return
            except DownloadError as error:
                errors.append(error)
        raise errors[0]

    key = (manifests, given, yarn, date.isoformat())
    folder = environment.fetch("npm-pins", key, _WHAT, lock_file)
    return {NPM_LOCK: _without_hosts((folder / "package-lock.json").read_text("utf-8"))}


def install(environment: BuildEnvironment, texts: Mapping[str, str]) -> Path:
    """Unpacked in a project, the folder's archive LINKS gives it its `node_modules`."""
    node = environment.use(TOOLCHAIN)
    command: tuple[str, ...]
    if PNPM_LOCK in texts:
        files, command = _with_pnpm(texts)
    elif NPM_LOCK in texts:
        files = _for_npm(texts) | {"package-lock.json": _without_hosts(texts[NPM_LOCK])}
        command = ("npm", "ci", *_NPM)
    else:
        files, command = _for_npm(texts), ("npm", "install", *_NPM)

    def download(folder: Path) -> None:
        write_files(folder, files)
        env = {**environment.host_env(TOOLCHAIN), "CI": "true", "NODE_ENV": "development"}
        run_on_host(_WHAT, *command, cwd=folder, env=env)
        _run_scripts(environment, folder, node)
        with tarfile.open(folder / LINKS, "w") as archive:
            for member in members(texts):
                for link in _links(folder, folder / member / "node_modules"):
                    archive.addfile(link)

    key = (files, command, environment.versions["node"].partition(".")[0])
    return environment.fetch("node-modules", key, _WHAT, download)


def _with_pnpm(texts: Mapping[str, str]) -> tuple[dict[str, str], tuple[str, ...]]:
    lock, found = _yaml(texts, PNPM_LOCK), members(texts)
    pnpm = _PNPM.get(str(lock.get("lockfileVersion"))[0])
    sources = (package.get("resolution", {}) for package in lock.get("packages", {}).values())
    if not pnpm or any(set(source) != {"integrity"} for source in sources):
        raise BrokenExerciseError(
            "Its pnpm lock file is unknown, or not all from the npm registry."
        )
    workspace = _yaml(texts, "pnpm-workspace.yaml")
    # pnpm refuses a lock file that was made with other settings.
    settings = {"overrides": lock.get("overrides", {})}
    for name in ("patchedDependencies", "packageExtensionsChecksum", "pnpmfileChecksum"):
        lock.pop(name, None)
    files = {
        f"{folder or '.'}/package.json": json.dumps({**_essentials(package), "pnpm": settings})
        for folder, package in found.items()
    }
    catalogs = {key: workspace[key] for key in ("catalog", "catalogs") if key in workspace}
    if len(found) > 1 or catalogs:
        listed = [folder or "." for folder in found]
        files["pnpm-workspace.yaml"] = json.dumps({"packages": listed, **catalogs})
    files["pnpm-lock.yaml"] = yaml.dump(lock, Dumper=yaml.CSafeDumper)
    peers = json.dumps(lock.get("settings", {}).get("autoInstallPeers", False) is True)
    flags = ("--frozen-lockfile", "--ignore-scripts", "--ignore-pnpmfile", "--shamefully-hoist")
    run = ("npm", "exec", "--yes", "--ignore-scripts", "--", pnpm)
    return files, (*run, "install", *flags, f"--config.auto-install-peers={peers}")


def _for_npm(texts: Mapping[str, str]) -> dict[str, str]:
    found, workspace = members(texts), _yaml(texts, "pnpm-workspace.yaml")
    own = {package.get("name") for folder, package in found.items() if folder}
    catalogs = {"": workspace.get("catalog", {}), **workspace.get("catalogs", {})}
    files = {}
    for folder, package in found.items():
        kept = _essentials(package)
        for wanted in (kept[kind] for kind in _KINDS if kind in kept):
            for name, versions in list(wanted.items()):
                if name in own:
                    wanted[name] = "*"
                elif versions.startswith("catalog:"):
                    wanted[name] = catalogs.get(versions[8:], {}).get(name, "*")
                elif versions.startswith(("file:", "link:", "workspace:")):
                    del wanted[name]
                if not _FROM_REGISTRY.fullmatch(wanted.get(name, "")):
                    raise _not_from_registry(name)
        if not folder:
            kept["workspaces"] = list(found)[1:]
            if not re.search(r'": "(?!npm:)[^"]*[:/]', json.dumps(package.get("overrides", {}))):
                kept["overrides"] = package.get("overrides", {})
        files[f"{folder or '.'}/package.json"] = json.dumps(kept)
    return files


def _essentials(package: Mapping[str, Any]) -> dict[str, Any]:
    """Without the version, so that releases share their packages."""
    tables = {
        key: dict(package[key]) for key in (*_KINDS, "peerDependenciesMeta") if key in package
    }
    return {"name": package.get("name", "project"), "version": "0.0.0", **tables}


def _without_hosts(lock: str) -> str:
    """npm then asks the registry that the user has set."""

    def clean(entry: dict[str, Any]) -> dict[str, Any]:
        source, version = entry.get("resolved"), entry.get("version")
        if isinstance(version, str) and not _FROM_REGISTRY.fullmatch(version):
            raise _not_from_registry(version)
        if isinstance(source, str) and not (entry.get("link") and ":" not in source):
            del entry["resolved"]
            if not _TARBALL.fullmatch(source):
                raise _not_from_registry(source)
        return entry

    read_package(lock, "npm lock file")
    return json.dumps(json.loads(lock, object_hook=clean), indent=1) + "\n"


def _for_npm_from_yarn(lock: str, folder: Path, env: Mapping[str, str]) -> str:
    """npm takes its versions from a lock file in the form of Yarn 1, if each has an address."""
    registry = run_on_host(_WHAT, "npm", "config", "get", "registry", cwd=folder, env=env).split()[
        -1
    ]
    entries = []
    for wanted, version in re.findall(r'(?m)^(\S.*):\r?\n  version:? "?(\d[\w.+-]*)', lock):
        specs = [each.strip('" ').replace("@npm:", "@", 1) for each in wanted.split(",")]
        if found := re.fullmatch(r"((?:@[\w.-]+/)?([\w.-]+))@[^:@/]*", specs[0]):
            address = f"{registry.rstrip('/')}/{found[1]}/-/{found[2]}-{version}.tgz"
            head = ", ".join(map(json.dumps, specs))
            entries.append(f'{head}:\n  version "{version}"\n  resolved "{address}"\n')
    return "\n".join(["# yarn lockfile v1\n", *entries])


def _run_scripts(environment: BuildEnvironment, folder: Path, node: Path) -> None:
    """Many only download a browser or print an appeal, so one that fails stops nothing."""
    tops = ("node_modules", "node_modules/.pnpm/*/node_modules")
    patterns = (f"{top}/{name}/package.json" for top in tops for name in ("*", "@*/*"))
    for manifest in {path.resolve() for pattern in patterns for path in folder.glob(pattern)}:
        package, text = manifest.parent, manifest.read_text("utf-8", "replace")
        native = (package / "binding.gyp").exists()
        if "node_modules" not in package.parts or not (native or 'install"' in text):
            continue
        scripts = {"install": "node-gyp rebuild"} if native else {}
        scripts |= read_package(text).get("scripts", {})
        if not (
            steps := [scripts[s] for s in ("preinstall", "install", "postinstall") if s in scripts]
        ):
            continue
        # Its files may be hard links into pnpm's store, which a script must not change.
        original = package.rename(package.with_name(".original"))
        shutil.copytree(original, package, symlinks=True)
        shutil.rmtree(original)
        make_writable(package)
        tools = (f"{node}/lib/node_modules/npm/node_modules", folder / "node_modules")
        path = f"{tools[0]}/@npmcli/run-script/lib/node-gyp-bin:{tools[1]}/.bin"
        env = {
            "npm_config_nodedir": str(node),
            "npm_config_node_gyp": f"{tools[0]}/node-gyp/bin/node-gyp.js",
        }
        with environment.build_sandbox(folder) as sandbox:
            for step in steps:
                sandbox.run(
                    "sh",
                    "-c",
                    'cd "$1" && PATH="$2:$PATH" sh -c "$3"',
                    "sh",
                    package,
                    path,
                    step,
                    env=env,
                )


def _links(root: Path, modules: Path) -> Iterator[tarfile.TarInfo]:
    """A link for each package, since tools write their caches into `node_modules` itself. A
    workspace's link leads to the project's own folder."""
    for path in sorted(modules.glob("*")):
        if path.name.startswith("@"):
            yield from _links(root, path)
            continue
        link = tarfile.TarInfo(str(path.relative_to(root)))
        target = (
            Path(os.path.normpath(path.parent / path.readlink())) if path.is_symlink() else path
        )
        is_own = "node_modules" not in target.parts[len(root.parts) :]
        link.type = tarfile.SYMTYPE
        link.linkname = os.path.relpath(target, path.parent) if is_own else str(path)
        yield link


def _not_from_registry(name: str) -> BrokenExerciseError:
    return BrokenExerciseError(
        f"Its package {name} is not from the npm registry, and getting it would run its code "
        "outside a sandbox. Depend on a published version, or keep it in the project's workspaces."
    )


def _fits(folder: str, glob: str) -> bool:
    pattern = re.escape(glob.removeprefix("./").rstrip("/"))
    return bool(re.fullmatch(pattern.replace(r"\*\*", ".*").replace(r"\*", "[^/]*"), folder))


def _yaml(texts: Mapping[str, str], path: str) -> dict[str, Any]:
    try:
        return {**(yaml.load(texts.get(path, ""), yaml.CSafeLoader) or {})}
    except (yaml.YAMLError, TypeError) as error:
        why = " ".join(str(error).split())
        raise BrokenExerciseError(f"Its {path} can't be read: {why}. Correct it.") from error
