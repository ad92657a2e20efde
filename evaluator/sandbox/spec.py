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
class SandboxSpec:
    """What a sandbox gets beyond the base system."""

    mounts: tuple[Mount, ...] = ()
    path: tuple[Path, ...] = ()
    """Searched for programs before the system's folders."""
    env: Mapping[str, str] = field(default_factory=dict)
    hidden: tuple[Path, ...] = ()
    """Folders to blank out, should they lie inside something that is mounted."""
    network: bool = False
    needs_tmp: bool = False
    """Give it a `/tmp` by that name, even where that makes it slower."""
    small_segments: bool = False
    """Under bubblewrap, allows System V memory of one page a segment, which PostgreSQL needs."""
    watch_stops: bool = False
    """Find out whether it stops its own processes. Otherwise each stop counts as another's."""
