"""Everything that one exercise's tests need from the machine."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from evaluator.digest import digest
from evaluator.errors import BrokenExerciseError
from evaluator.limits import Limits
from evaluator.sandbox import LimitExceededError, Mount, Sandbox, SandboxSpec, WarmPython
from evaluator.toolchains import cache
from evaluator.toolchains.conda import InstallError
from evaluator.toolchains.host import DownloadError, download_error, host_authorities
from evaluator.toolchains.resolver import ToolchainResolver
from evaluator.toolchains.toolchain import Toolchain

_BUILD_LIMITS = Limits(seconds=900, memory_mb=6144, disk_mb=4096, output_mb=64)


class BuildEnvironment:
    """Collects toolchains and cached folders. The tests' sandbox sees them all, read-only."""

    def __init__(self, resolver: ToolchainResolver, may_fetch: bool = True) -> None:
        self._resolver, self._may_fetch = resolver, may_fetch
        self.view = SandboxSpec()
        self.warm: WarmPython | None = None
        """A runner sets this to have its test runs forked."""
        self.versions: dict[str, str] = {}
        self._tools: list[object] = []
        self._build_ids: list[str | None] = []

    @property
    def fingerprint(self) -> str:
        """Changes when a toolchain changes or a cached folder is made anew."""
        return digest(self._tools, self._build_ids)

    @property
    def sandbox_name(self) -> str:
        return self._resolver.backend().name

    def set_variables(self, env: Mapping[str, str]) -> None:
        """A user's own, on which a build may depend."""
        self._tools += sorted(env.items())
        self.mount(env=env)

    def exists(self) -> bool:
        """False once someone has emptied the cache."""
        return all(mount.path.exists() for mount in self.view.mounts)

    def use(self, toolchain: Toolchain) -> Path:
        found = self._resolver.toolchain(toolchain)
        self.versions[toolchain.name] = found.version
        # A distribution's update keeps the version, but breaks a precompiled header.
        program = found.prefix / "bin" / toolchain.program
        built = program.stat().st_mtime if program.exists() else None
        self._tools.append((toolchain.name, found.version, str(found.prefix), built))
        self.mount(found.mounts, found.path, found.env, toolchain.hidden(found.prefix))
        return found.prefix

    def packages(self, *packages: str, named_by_exercise: bool = False) -> Path:
        """Libraries or programs from conda-forge."""
        if named_by_exercise:
            self._allow_fetching(", ".join(packages))
        try:
            prefix = self._resolver.packages(packages)
        except InstallError as error:
            if named_by_exercise:
                raise BrokenExerciseError(str(error)) from error
            raise
        self._tools.append(cache.build_id(prefix))
        self.mount((Mount(prefix),))
        return prefix

    def fetch(self, name: str, key: object, what: str, make: Callable[[Path], None]) -> Path:
        """A folder of downloads, which `make` fills on the host. A package that cannot be had
        spoils only this exercise."""
        folder = cache.cache_dir(name, key)
        if not cache.build_id(folder):
            self._allow_fetching(what)
        try:
            return self._add(folder, f"Fetching {what}", make)
        except DownloadError as error:
            raise BrokenExerciseError(str(error)) from error

    def build(self, name: str, key: object, what: str, make: Callable[[Path], None]) -> Path:
        """A folder of build products. Its key also covers all that was added so far."""
        return self._add(cache.cache_dir(name, (key, self.fingerprint)), f"Building {what}", make)

    def build_private(
        self, name: str, key: object, what: str, make: Callable[[Path], None]
    ) -> Path:
        """Like `build`, for what only the runner reads. Later builds don't depend on it."""
        folder = cache.cache_dir(name, (key, self.fingerprint))
        self._resolver.make(folder, f"Making {what}", make)
        return folder

    def host_env(self, toolchain: Toolchain) -> dict[str, str]:
        """Variables that let a package manager on the host find this environment's toolchains."""
        found = self._resolver.toolchain(toolchain)
        path = [*map(str, (*found.path, *self.view.path)), os.environ.get("PATH", os.defpath)]
        return {"PATH": os.pathsep.join(path)}

    def host_program(self, program: str, packages: tuple[str, ...]) -> str:
        """A package manager: the host's, else one from conda-forge. No sandbox sees it."""
        return shutil.which(program) or str(self._resolver.packages(packages) / "bin" / program)

    def sandbox(self) -> Sandbox:
        """A sandbox that sees this environment, for a tool that gets one small job at a time."""
        return self._resolver.sandbox(self.view, Limits(seconds=30))

    @contextmanager
    def build_sandbox(
        self, folder: Path, name: str = "task", network: bool = False
    ) -> Iterator[Sandbox]:
        """A sandbox that may write to `folder`: builds run code that exercises supply."""
        folder.chmod(0o777)
        view = replace(self.view, mounts=(*self.view.mounts, Mount(folder, True)), network=network)
        try:
            with self._resolver.sandbox(view, _BUILD_LIMITS, name) as sandbox:
                yield sandbox
        except LimitExceededError as error:
            raise BrokenExerciseError(f"Preparing its build ended in {error.status}.") from error

    def fetch_in_sandbox(
        self,
        folder: Path,
        what: str,
        *words: str | Path,
        files: Mapping[str, str | bytes] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """For a package manager that has to run packages' own scripts. It has the network, but
        none of the user's settings, which may hold passwords. Raises DownloadError."""
        trust = dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), "")
        if authorities := host_authorities():
            trust = dict.fromkeys(trust, str(folder / "authorities.pem"))
            shutil.copyfile(authorities, folder / "authorities.pem")
        cache.make_writable(folder)
        with self.build_sandbox(folder, network=True) as sandbox:
            sandbox.write(files or {})
            done = sandbox.run(*words, env={k: v for k, v in trust.items() if v} | dict(env or {}))
        if done.code:
            raise download_error(what, done.output)

    def mount(
        self,
        mounts: tuple[Mount, ...] = (),
        path: tuple[Path, ...] = (),
        env: Mapping[str, str] | None = None,
        hidden: tuple[Path, ...] = (),
    ) -> None:
        self.view = replace(
            self.view,
            mounts=tuple(dict.fromkeys((*self.view.mounts, *mounts))),
            path=tuple(dict.fromkeys((*self.view.path, *path))),
            env={**self.view.env, **(env or {})},
            hidden=tuple(dict.fromkeys((*self.view.hidden, *hidden))),
        )

    def _add(self, folder: Path, doing: str, make: Callable[[Path], None]) -> Path:
        self._build_ids.append(self._resolver.make(folder, doing, make))
        self.mount((Mount(folder),))
        return folder

    def _allow_fetching(self, what: str) -> None:
        if not self._may_fetch:
            raise BrokenExerciseError(
                f"It needs {what}, and this server fetches no packages for remote callers; "
                "ask its operator to allow that or to validate the suite there once."
            )
