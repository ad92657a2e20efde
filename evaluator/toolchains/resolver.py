"""This machine's sandbox and toolchains, each found once."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import evaluator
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
from evaluator.toolchains import cache, conda
from evaluator.toolchains.host import error_summary
from evaluator.toolchains.toolchain import Installation, Toolchain, installation, on_host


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
        self._backend: SandboxBackend | None = None
        self._found: dict[str, Installation] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def backend(self) -> SandboxBackend:
        with self._locks["sandbox"]:
            self._backend = self._backend or select_backend(self._choice, self.packages)
        return self._backend

    def sandbox(
        self,
        spec: SandboxSpec,
        limits: Limits,
        name: str = "task",
        stop: threading.Event | None = None,
    ) -> Sandbox:
        # An installed package holds the bundled suites, references and all.
        private = (folders.home(), folders.cache(), Path(evaluator.__file__).resolve().parent)
        return Sandbox(
            self.backend(), replace(spec, hidden=(*spec.hidden, *private)), limits, name, stop
        )

    def toolchain(self, toolchain: Toolchain) -> Installation:
        with self._locks[toolchain.name]:
            if toolchain.name not in self._found:
                self._found[toolchain.name] = self._find(toolchain)
            return self._found[toolchain.name]

    def packages(self, packages: tuple[str, ...]) -> Path:
        """The prefix that holds these conda-forge packages."""
        prefix = cache.cache_dir(re.split(r"[^\w-]", packages[0])[0], packages)
        what = ", ".join(packages)
        self.make(
            prefix, f"Installing {what}", lambda p: conda.install(packages, p, self._progress)
        )
        return prefix

    def make(self, folder: Path, doing: str, make: Callable[[Path], None]) -> str:
        if found := cache.build_id(folder):
            return found
        if not self._install:
            raise NotInstalledError(f"still to do: {doing[0].lower()}{doing[1:]}")
        self._progress(doing, None)
        try:
            return cache.make_once(folder, make)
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
