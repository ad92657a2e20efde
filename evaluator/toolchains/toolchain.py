"""Describes a toolchain, and finds the host's copy of it."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cachetools.func import ttl_cache

from evaluator import folders
from evaluator.sandbox import Mount

_SYSTEM = (Path("/"), Path("/usr"), Path("/usr/local"))


@dataclass(frozen=True, eq=False)
class Toolchain:
    name: str
    program: str
    packages: tuple[str, ...]
    """From conda-forge, pinned; installed when the host's copy is missing or inadequate."""
    probe: str
    """A shell script that uses the toolchain inside a sandbox. It fails unless the toolchain is
    adequate, and otherwise prints its version first."""
    minimum: tuple[int, ...] = ()
    ask_prefix: tuple[str, ...] = ()
    """Arguments that make `program` print where it is installed, which sees through shims."""
    extra_folders: tuple[str, ...] = ()
    """Patterns of host folders that distributions split off from the toolchain."""
    env: Mapping[str, str] = field(default_factory=dict)
    """`{prefix}` in a value stands for the installation's folder."""
    host_packages: tuple[str, ...] = ()
    """Patterns, below an installation's or the system's prefix, of the folders where the host's
    own packages are. Tests never see them: another machine would not have them."""

    def hidden(self, prefix: Path) -> tuple[Path, ...]:
        return _matching(prefix, self.host_packages)


@ttl_cache(ttl=5)
def _matching(prefix: Path, patterns: tuple[str, ...]) -> tuple[Path, ...]:
    """Each exercise asks."""
    folders = (found for top in (prefix, *_SYSTEM) for p in patterns for found in top.glob(p))
    return tuple(sorted({folder.resolve() for folder in folders}))


@dataclass(frozen=True)
class Installation:
    prefix: Path
    mounts: tuple[Mount, ...]
    env: Mapping[str, str]
    version: str = ""
    pinned: bool = False

    @property
    def path(self) -> tuple[Path, ...]:
        return () if self.prefix in _SYSTEM else (self.prefix / "bin",)


def installation(toolchain: Toolchain, prefix: Path, pinned: bool) -> Installation:
    extra = [] if pinned else [p for g in toolchain.extra_folders for p in Path("/").glob(g)]
    shown = extra if prefix in _SYSTEM else [prefix, *extra]
    env = {name: value.format(prefix=prefix) for name, value in toolchain.env.items()}
    return Installation(prefix, tuple(map(Mount, shown)), env, pinned=pinned)


def on_host(toolchain: Toolchain) -> Installation | None:
    """None also when showing it to a sandbox would show the user's own files."""
    program = shutil.which(toolchain.program)
    if not program:
        return None
    prefix = Path(program).resolve().parent.parent
    if toolchain.ask_prefix:
        try:
            answer = subprocess.run(
                [program, *toolchain.ask_prefix],
                cwd=tempfile.gettempdir(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=60,
                check=True,
            ).stdout.strip()
        except (OSError, subprocess.SubprocessError):
            return None
        if not Path(answer).is_absolute():
            return None
        prefix = Path(answer).resolve()
    private = (Path.home() / ".local", folders.home(), folders.cache())
    if prefix not in _SYSTEM and any(path.is_relative_to(prefix) for path in private):
        return None
    return installation(toolchain, prefix, pinned=False)
