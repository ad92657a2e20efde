"""This machine's sandbox and toolchains, each found once."""

import copy
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from evaluator import folders
from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox import (
    LimitExceededError,
    Sandbox,
    SandboxBackend,
    SandboxChoice,
    SandboxSpec,
    select_backend,
)
from evaluator.toolchains import cache, conda, contents
from evaluator.toolchains.host import error_summary
from evaluator.toolchains.toolchain import Installation, Toolchain, installation, on_host

_Builds = dict[Path, str]
"""Folders in the cache, with the build of each."""


@dataclass
class _Chosen:
    backend: SandboxBackend | None = None
    builds: _Builds = field(default_factory=dict)


def _all_intact(builds: _Builds, recently: bool = True) -> bool:
    return all(contents.is_intact(*each, recently) for each in builds.copy().items())


class _DeletedError(SetupError):
    pass


def _make_undisturbed(make: Callable[[Path], None], folder: Path) -> None:
    """If the cache is deleted half-way, `make` fails, or makes the folder again with a part."""
    with Path(f"{folder}.lock").open() as lock:
        try:
            make(folder)
        finally:
            if not os.fstat(lock.fileno()).st_nlink:
                raise _DeletedError(f"The cache was deleted while {folder} was being made.")


class NotInstalledError(SetupError):
    """Missing, and this machine was told to install nothing."""


class ToolchainResolver:
    def __init__(
        self,
        sandbox: SandboxChoice = SandboxChoice.AUTO,
        progress: cache.Progress | None = None,
        install: bool = True,
    ) -> None:
        self._choice, self._install = sandbox, install
        self._progress = progress or (lambda *_: None)
        self._backend = _Chosen()
        self._found: dict[str, tuple[Installation, _Builds]] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._used: _Builds = {}

    def tracking(self) -> Self:
        """The same resolver, with a record of its own of the cached folders that it hands out."""
        twin = copy.copy(self)
        twin._used = {}
        return twin

    def is_intact(self, recently: bool = False) -> bool:
        """False once anything was deleted from a folder that it handed out."""
        return _all_intact(self._used, recently)

    def backend(self) -> SandboxBackend:
        chosen = self._backend
        with self._locks["sandbox"]:
            if not (chosen.backend and _all_intact(chosen.builds)):
                # Never another kind than before: a run has recorded that one.
                choice = SandboxChoice(chosen.backend.name) if chosen.backend else self._choice
                finder = self.tracking()
                chosen.backend = select_backend(choice, finder.packages)
                chosen.builds = finder._used
            return chosen.backend

    def sandbox(
        self,
        spec: SandboxSpec,
        limits: Limits,
        name: str = "task",
        stop: threading.Event | None = None,
    ) -> Sandbox:
        # An installed package holds the bundled suites, references and all.
        private = (folders.home(), folders.cache(), folders.PACKAGE)
        return Sandbox(
            self.backend(), replace(spec, hidden=(*spec.hidden, *private)), limits, name, stop
        )

    def toolchain(self, toolchain: Toolchain) -> Installation:
        with self._locks[toolchain.name]:
            known = self._found.get(toolchain.name)
            if not (known and _all_intact(known[1])):
                finder = self.tracking()
                known = self._found[toolchain.name] = finder._find(toolchain), finder._used
        self._used.update(known[1])
        return known[0]

    def packages(self, packages: tuple[str, ...]) -> Path:
        """The prefix that holds these conda-forge packages."""
        prefix = cache.cache_dir(re.split(r"[^\w-]", packages[0])[0], packages)
        what = ", ".join(packages)
        self.make(
            prefix, f"Installing {what}", lambda p: conda.install(packages, p, self._progress)
        )
        return prefix

    def make(self, folder: Path, doing: str, make: Callable[[Path], None]) -> str:
        build = cache.build_id(folder)
        if not (build and contents.is_intact(folder, build, recently=True)):
            build = self._make_anew(folder, doing, make, damaged=build)
            contents.is_intact(folder, build)  # The first look records what it holds.
        contents.note_use(folder)
        self._used[folder] = build
        return build

    def _make_anew(
        self, folder: Path, doing: str, make: Callable[[Path], None], damaged: str | None
    ) -> str:
        if not self._install:
            raise NotInstalledError(f"still to do: {doing[0].lower()}{doing[1:]}")
        if damaged:
            contents.discard(folder, damaged)
        self._progress(doing, None)
        try:
            with suppress(_DeletedError):
                return cache.make_once(folder, partial(_make_undisturbed, make))
            return cache.make_once(folder, partial(_make_undisturbed, make))
        finally:
            self._progress(doing, 1.0)

    def _find(self, toolchain: Toolchain) -> Installation:
        host_only = not toolchain.packages
        choice = os.environ.get("EVALUATOR_TOOLCHAINS") or "host"
        if choice not in ("host", "pinned"):
            raise SetupError(f"EVALUATOR_TOOLCHAINS is {choice!r}: set it to host or pinned.")
        result: Installation | str = "not on the PATH"
        if (choice == "host" or host_only) and (host := on_host(toolchain)):
            result = self._probe(toolchain, host)
        if isinstance(result, str) and not host_only:
            pinned = installation(toolchain, self.packages(toolchain.packages), pinned=True)
            result = self._probe(toolchain, pinned)
        if isinstance(result, str):
            raise SetupError(f"{toolchain.name} does not work in the sandbox: {result}")
        return result

    def _probe(self, toolchain: Toolchain, found: Installation) -> Installation | str:
        """The installation with its version, or why it won't do."""
        try:
            with self.sandbox(
                SandboxSpec(found.mounts, found.path, found.env), Limits()
            ) as sandbox:
                done = sandbox.run("sh", "-ec", toolchain.probe)
        except LimitExceededError as error:
            return error.status.value
        version = re.search(r"\d+(\.\d+)*", done.output)
        if done.code or not version:
            return error_summary(done.output)
        if tuple(map(int, version[0].split("."))) < toolchain.minimum:
            return f"version {version[0]} is too old"
        return replace(found, version=version[0])
