"""What a sandbox can see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

# Not the whole of /usr: container images keep applications, and so suites, in /usr/src.
_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
SYSTEM_FILES = (
    *(f"{top}/{part}" for top in ("", "/usr", "/usr/local") for part in _PARTS),
    "/etc/alternatives",
    "/etc/ld.so.cache",
)
NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl", "/etc/pki")


@dataclass(frozen=True)
class Mount:
    """A host file or folder, at the same path inside."""

    path: Path
    writable: bool = False


@dataclass(frozen=True)
class WarmPython:
    """An interpreter to keep running, of which each sandbox is a fork.

    `PYTHON -S -c CODE`, and `PYTHON -S SCRIPT` for a script in `folder` itself, then start with the
    modules imported. Those are imported outside any sandbox, so they must be ours.
    """

    python: str
    folder: Path
    modules: tuple[str, ...]
    label: str = ""
    """Shows in a list of processes."""


@dataclass(frozen=True)
class SandboxSpec:
    """What a sandbox gets beyond the base system."""

    mounts: tuple[Mount, ...] = ()
    path: tuple[Path, ...] = ()
    """Searched for programs before the system's folders."""
    env: Mapping[str, str] = field(default_factory=dict)
    hidden: tuple[Path, ...] = ()
    """Folders to blank out, should they lie inside something that is mounted."""
    network: bool = False
    warm: WarmPython | None = None
    needs_tmp: bool = False
    """Give it a `/tmp` by that name, even where that makes it slower."""
    small_segments: bool = False
    """Under bubblewrap, allows System V memory of one page a segment, which PostgreSQL needs."""
    watch_stops: bool = False
    """Find out whether it stops its own processes. Otherwise each stop counts as another's."""


def environment(spec: SandboxSpec, root: str) -> dict[str, str]:
    """All the variables of a sandbox whose writable folder is `root`."""
    return {
        "PATH": ":".join([*map(str, spec.path), "/usr/local/bin", "/usr/bin", "/bin"]),
        "HOME": f"{root}/home",
        "TMPDIR": f"{root}/temp",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "NO_COLOR": "1",
        **spec.env,
    }
