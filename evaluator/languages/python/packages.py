"""Resolves and installs a project's packages with uv.

On the host, uv takes only wheels, which run no code. The rest is built in a sandbox.
"""

import re
import shutil
import sys
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress
from copy import copy
from datetime import UTC, datetime
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from evaluator import folders
from evaluator.errors import BrokenExerciseError
from evaluator.languages.python.manifest import Manifest
from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import DownloadError

HOST_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
_WHAT = "the project's Python packages"
_PIN = re.compile(r"[A-Za-z0-9][\w.-]*==[\w.!+-]+")


def choose_python(manifest: Manifest, in_use: Collection[str] = ()) -> str:
    """The host's, or else the nearest that the project allows. `in_use` are the versions that its
    developers run, of which it may need the oldest without saying so."""
    minors = [int(version.partition(".")[2]) for version in in_use]
    wanted = max(sys.version_info.minor, min(minors, default=0))
    with suppress(InvalidSpecifier):
        allowed = SpecifierSet(manifest.python)
        for minor in sorted(range(9, 30), key=lambda each: abs(each - wanted)):
            if any(f"3.{minor}.{patch}" in allowed for patch in (0, 99)):
                return f"3.{minor}"
    return f"3.{wanted}"


def interpreter(environment: BuildEnvironment, version: str) -> Path:
    environment.use(TOOLCHAIN)
    if version == HOST_VERSION:
        return Path(PYTHON)
    environment.versions["python"] = version
    return environment.packages(f"python={version}", named_by_exercise=True) / "bin/python"


def resolve(environment: BuildEnvironment, manifest: Manifest, version: str, date: datetime) -> str:
    """`name==version`, one a line."""
    python = interpreter(environment, version)
    own = sorted(manifest.projects)
    wanted = [*_requirements(manifest.for_tests(), manifest, set()), Requirement("pytest>=7")]
    exact = "".join(f"{each}\n" for each in wanted)
    # An old project may name versions that don't run on this Python.
    loose = "".join(f"{_or_newer(each)}\n" for each in wanted)
    # Python 3.N comes out in October 2011 + N, and packages need some months to follow.
    ready = datetime(2012 + int(version.partition(".")[2]), 3, 1, tzinfo=UTC)
    as_of = ("--exclude-newer", max(date.astimezone(UTC), ready).isoformat())

    def compile_(folder: Path) -> None:
        pins, errors = folder / "pins.txt", []
        command: tuple[str | Path, ...] = ("compile", folder / "wanted.txt", "-o", pins)
        command += tuple(f"--no-emit-package={name}" for name in own)
        plain = ("--no-header", "--no-annotate", "--python", python)
        # Some mirrors don't say when a package came out.
        for text, limit in ((exact, as_of), (loose, as_of), (exact, ())):
            (folder / "wanted.txt").write_text(text)
            # uv keeps to the versions in its output file wherever they fit.
            pins.write_text("\n".join(filter(_PIN.fullmatch, manifest.locked)))
            try:
                return _uv_pip(environment, folder, *command, *plain, *limit)
            except DownloadError as error:
                errors.append(error)
        raise errors[0]

    key = (exact, manifest.locked, own, version, as_of)
    return (environment.fetch("python-pins", key, _WHAT, compile_) / "pins.txt").read_text()


def without_unbuildable(
    environment: BuildEnvironment, manifest: Manifest, version: str, pins: str
) -> str:
    """A list for developers often holds a database's driver that needs a library which is not
    here, and that few tests use. Those tests then fail with the reference, and are left out."""
    python = interpreter(environment, version)
    needed = {
        canonicalize_name(r.name) for r in _requirements(manifest.dependencies, manifest, set())
    }
    while True:
        try:
            install(environment, pins, python, manifest.projects)
            return pins
        except BrokenExerciseError as error:
            found = re.search(r"Failed to build `(([\w.-]+)==[^`]+)`", str(error))
            lines = pins.splitlines()
            if not found or found[1] not in lines or canonicalize_name(found[2]) in needed:
                raise
            lines[lines.index(found[1])] = f"# {found[1]} could not be built."
            pins = "\n".join(lines) + "\n"


def install(
    environment: BuildEnvironment,
    pins: str,
    python: Path,
    own: Container[str],
    compiled: bool = True,
) -> Path:
    """A folder to put on `sys.path`. Its programs are in `bin`. No release of the `own`
    projects is installed, since it would hold answers and stand in for the solution."""
    lines = [line for each in pins.splitlines() if (line := each.partition("#")[0].strip())]
    if wrong := [line for line in lines if not _PIN.fullmatch(line)]:
        raise BrokenExerciseError(f"Its pinned package {wrong[0]!r} must be written NAME==VERSION.")
    lines = [line for line in lines if canonicalize_name(line.partition("==")[0]) not in own]

    def download(folder: Path) -> None:
        site = folder / "site-packages"
        options: tuple[str | Path, ...] = (
            "--no-deps",
            *["--compile-bytecode"] * compiled,
            "--python",
            python,
            "--target",
            site,
        )
        _uv_pip(environment, folder, "install", *options, *lines)
        for script in site.glob("bin/*"):
            is_file = script.is_file() and not script.is_symlink()
            if is_file and re.match(rb"#!.*python", text := script.read_bytes()):
                script.unlink()  # It may be a link into uv's cache.
                script.write_bytes(b"#!/usr/bin/env python\n" + text.partition(b"\n")[2])
                script.chmod(0o755)

    return environment.fetch("python-site", (lines, str(python)), _WHAT, download) / "site-packages"


def _uv_pip(environment: BuildEnvironment, folder: Path, *words: str | Path) -> None:
    uv, env = find_uv_bin(), {"UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1"}
    try:
        cached = {**env, "UV_CACHE_DIR": str(folders.cache() / "uv")}
        run_on_host(_WHAT, uv, "-q", "pip", *words, "--no-build", cwd=folder, env=cached)
    except DownloadError as error:
        if not re.search("wheel|build", str(error)):
            raise
        program = Path(shutil.copy(uv, folder))
        environment.fetch_in_sandbox(folder, _WHAT, program, "-q", "pip", *words, env=env)
        program.unlink()


def _or_newer(requirement: Requirement) -> Requirement:
    loose = copy(requirement)
    bounds = (each for each in requirement.specifier if each.operator in ("==", "~=", ">=", ">"))
    loose.specifier = SpecifierSet(",".join(f">={b.version.removesuffix('.*')}" for b in bounds))
    return loose


def _requirements(
    lines: Iterable[str], manifest: Manifest, seen: set[tuple[str, str]]
) -> Iterator[Requirement]:
    """Where they name the project or a member, gives what that needs, with the named extras."""
    own = manifest.name or "unnamed-project"
    for line in lines:
        try:
            requirement = Requirement(re.sub(r"^\./?(?=\[)", own, line))
        except InvalidRequirement:
            continue  # A path, or a tool's own notation.
        # A URL could name a file of the host, so the registry's copy stands in.
        requirement.url = None
        name = canonicalize_name(requirement.name)
        if not (project := manifest.projects.get(name)):
            yield requirement
            continue
        for extra in sorted(requirement.extras | (set() if project is manifest else {""})):
            if (name, extra) not in seen:
                seen.add((name, extra))
                needs = project.extras.get(extra, ()) if extra else project.dependencies
                yield from _requirements(needs, manifest, seen)
