"""Resolves and installs a project's packages, with npm or pnpm.

On the host, a package manager gets only the manifests and the lock file, none of the project's
settings or hooks, and runs no script. Packages' own scripts run afterwards, in a sandbox.
"""

import json
import os
import re
import tarfile
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from posixpath import basename, dirname
from typing import Any

import yaml

from evaluator.errors import BrokenExerciseError
from evaluator.languages.javascript.bun_lock import npm_lock
from evaluator.languages.javascript.install_scripts import run_scripts
from evaluator.languages.javascript.manifests import (
    FROM_REGISTRY,
    essentials,
    for_npm,
    members,
    not_from_registry,
    read_package,
    read_yaml,
)
from evaluator.languages.javascript.scripts import Members
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.runners.project_runner import OWN_FOLDER
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import DownloadError, write_files

NPM_LOCK = f"{OWN_FOLDER}/package-lock.json"
PNPM_LOCK = f"{OWN_FOLDER}/pnpm-lock.yaml"
LINKS = "links.tar"
_WHAT = "the project's npm packages"
_NPM = ("--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps=false", "--force")
_PNPM = {"5": "pnpm@7.33.7", "6": "pnpm@8.15.9", "9": "pnpm@9.15.9"}
"""By the lock file's major version."""
_MANAGERS = {"pnpm": ("pnpm@10.18.3", "pnpm-lock.yaml"), "yarn": ("yarn@1.22.22", "yarn.lock")}
OFFLINE = """export CI=true npm_config_update_notifier=false npm_config_offline=true
export YARN_IGNORE_PATH=1 SKIP_YARN_COREPACK_CHECK=1 COREPACK_ENABLE_STRICT=0
mkdir -p "$HOME/.config/pnpm"
printf '%s\\n' manage-package-manager-versions=false bail=false >"$HOME/.config/pnpm/rc"
"""
"""Shell lines after which a package manager runs a script without fetching anything, and goes
on to a workspace's other members when one has failed."""
# Caches that a tool keeps in its own folder, which is read-only. It fails if it can't write them.
_WRITES_INTO_ITSELF = ("node_modules/vitest/dist/tsconfig.tmp.tsbuildinfo",)
_TARBALL = re.compile(r"https?://.*/-/.*\.tgz(#\w+)?")


def resolve(
    environment: BuildEnvironment, texts: Mapping[str, str], date: datetime
) -> dict[str, str]:
    """A lock file that names no registry."""
    environment.use(TOOLCHAIN)
    if "pnpm-lock.yaml" in texts:
        # From version 11 on, pnpm's own packages may come first, in a document of their own.
        last = re.split(r"(?m)^---\s*\n", texts["pnpm-lock.yaml"])[-1]
        pins = {PNPM_LOCK: re.sub(r",? ?tarball: '?http[^,}\s]*/-/[^,}\s]*", "", last)}
        # The lock file may be out of date, or older than any pnpm that still runs.
        with suppress(BrokenExerciseError):
            install(environment, {**texts, **pins})
            return pins
    manifests = for_npm(texts)
    lock = texts.get("npm-shrinkwrap.json") or texts.get("package-lock.json", "")
    if not lock and "bun.lock" in texts:
        lock = npm_lock(texts)
    given = {"package-lock.json": _without_hosts(lock)} if lock else {}
    yarn = "" if lock else texts.get("yarn.lock", "")

    # npm takes long over each set of packages, so the commits of a quarter share theirs.
    year, month = divmod(12 * date.year + (date.month + 2) // 3 * 3, 12)
    before = f"--before={year}-{month + 1:02}-01T00:00:00Z"

    def lock_file(folder: Path) -> None:
        env, errors = environment.host_env(TOOLCHAIN), []
        locks = {"yarn.lock": _for_npm_from_yarn(yarn, folder, env)} if yarn else given
        # A lock file may hold packages that are newer than its commit says it is.
        for limit in ((before,), ()):
            write_files(folder, manifests | locks)
            command = ("npm", "install", "--package-lock-only", *_NPM, *limit)
            try:
                _run_manager(command, folder, env)
                return
            except DownloadError as error:
                errors.append(error)
        raise errors[0]

    key = (manifests, given, yarn, before)
    folder = environment.fetch("npm-pins", key, _WHAT, lock_file)
    return {NPM_LOCK: _without_hosts((folder / "package-lock.json").read_text("utf-8"))}


def install(environment: BuildEnvironment, texts: Mapping[str, str]) -> Path:
    """Unpacked in a project, the folder's archive LINKS gives it its `node_modules`."""
    node = environment.use(TOOLCHAIN)
    command: tuple[str, ...]
    if PNPM_LOCK in texts:
        files, command = _with_pnpm(texts)
    elif NPM_LOCK in texts:
        files = for_npm(texts) | {"package-lock.json": _without_hosts(texts[NPM_LOCK])}
        command = ("npm", "ci", *_NPM)
    else:
        files, command = for_npm(texts), ("npm", "install", *_NPM)

    def download(folder: Path) -> None:
        write_files(folder, files)
        env = {**environment.host_env(TOOLCHAIN), "CI": "true", "NODE_ENV": "development"}
        _run_manager(command, folder, env)
        run_scripts(environment, folder, node)
        for pattern in _WRITES_INTO_ITSELF:
            for package in folder.glob(dirname(pattern)):
                (package / basename(pattern)).unlink(missing_ok=True)
                (package / basename(pattern)).symlink_to(os.devnull)
        with tarfile.open(folder / LINKS, "w") as archive:
            for member in members(texts):
                for link in _links(folder, folder / member / "node_modules"):
                    archive.addfile(link)

    key = (files, command, environment.versions["node"].partition(".")[0], _WRITES_INTO_ITSELF)
    return environment.fetch("node-modules", key, _WHAT, download)


def _run_manager(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> None:
    """Asking the registry about each package again takes half of npm's time. Its cache may be too
    old to know a version, though."""
    try:
        run_on_host(_WHAT, *command, "--prefer-offline", cwd=folder, env=env)
    except DownloadError as error:
        if "No matching version" not in str(error):
            raise
        run_on_host(_WHAT, *command, cwd=folder, env=env)


def choose_node(environment: BuildEnvironment, in_use: Collection[str]) -> dict[str, str]:
    """The runner's option, if the oldest version that developers use is newer than the host's."""
    environment.use(TOOLCHAIN)
    oldest = min(map(int, in_use), default=0)
    is_newer = oldest > int(environment.versions["node"].partition(".")[0])
    return {"node": str(oldest + oldest % 2)} if is_newer else {}


def node(environment: BuildEnvironment, version: str | None, members: Members) -> Path:
    """The installation that runs the tests: the host's, unless the project asks for another."""
    host = environment.use(TOOLCHAIN)
    major = environment.versions["node"].partition(".")[0]
    engines = members[""].get("engines")
    asked = re.search(r"\d+", str(engines.get("node")) if isinstance(engines, dict) else "")
    if not version and asked and int(asked[0]) > int(major):
        version = str(int(asked[0]) + int(asked[0]) % 2)
    if not version or version == major:
        return host
    environment.versions["node"] = version
    return environment.packages(f"nodejs={version}", named_by_exercise=True)


def managers(environment: BuildEnvironment, members: Members, paths: Container[str]) -> list[Path]:
    """Folders for the PATH, with pnpm or Yarn if the project uses them. They only run scripts."""
    said = json.dumps(
        [(each.get("scripts"), each.get("packageManager")) for each in members.values()]
    )
    return [
        program(environment, package) / ".bin"
        for name, (package, lock) in _MANAGERS.items()
        if lock in paths or re.search(rf"\b{name}\b", said)
    ]


def program(environment: BuildEnvironment, package: str) -> Path:
    """The `node_modules` of a tool that is no package of the project's."""

    def download(folder: Path) -> None:
        write_files(folder, {"package.json": "{}"})
        env = environment.host_env(TOOLCHAIN)
        run_on_host(package, "npm", "install", package, *_NPM, cwd=folder, env=env)

    return environment.fetch("npm-manager", package, package, download) / "node_modules"


def _with_pnpm(texts: Mapping[str, str]) -> tuple[dict[str, str], tuple[str, ...]]:
    lock, found = read_yaml(texts, PNPM_LOCK), members(texts)
    pnpm = _PNPM.get(str(lock.get("lockfileVersion"))[0])
    sources = (package.get("resolution", {}) for package in lock.get("packages", {}).values())
    if not pnpm or any(set(source) != {"integrity"} for source in sources):
        raise BrokenExerciseError(
            "Its pnpm lock file is unknown, or not all from the npm registry."
        )
    workspace = read_yaml(texts, "pnpm-workspace.yaml")
    # pnpm refuses a lock file that was made with other settings.
    settings = {"overrides": lock.get("overrides", {})}
    for name in ("patchedDependencies", "packageExtensionsChecksum", "pnpmfileChecksum"):
        lock.pop(name, None)
    files = {
        f"{folder or '.'}/package.json": json.dumps({**essentials(package), "pnpm": settings})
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


def _without_hosts(lock: str) -> str:
    """npm then asks the registry that the user has set."""

    def clean(entry: dict[str, Any]) -> dict[str, Any]:
        source, version = entry.get("resolved"), entry.get("version")
        if isinstance(version, str) and not FROM_REGISTRY.fullmatch(version):
            raise not_from_registry(version)
        if isinstance(source, str) and not (entry.get("link") and ":" not in source):
            del entry["resolved"]
            if not _TARBALL.fullmatch(source):
                raise not_from_registry(source)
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
