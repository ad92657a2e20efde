"""What a sandbox can see, as a bubblewrap command line."""

import os
import shutil
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evaluator.limits import Limits

REMEDY = (
    "allow user namespaces (Ubuntu 24.04: `sudo sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0`; containers: see docs/sandbox.md), "
    "or pass --no-sandbox to run model-written code unconfined"
)
SCRATCH = "/tmp"
SHARED_MEMORY_MB = 64

# Not the whole of /usr: container images keep applications, and so suites, in /usr/src.
_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = (
    *(f"{top}/{part}" for top in ("", "/usr", "/usr/local") for part in _PARTS),
    "/etc/alternatives",
    "/etc/ld.so.cache",
)
_NETWORK = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl", "/etc/pki")
_FIRST_UID = 1_900_000_000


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


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    drop_root: bool
    """Root keeps its capabilities and ignores process limits in a user namespace, so it
    skips the namespace and switches to a uid that no other sandbox has."""

    def uid(self) -> int | None:
        return _FIRST_UID + threading.get_native_id() if self.drop_root else None

    def own_files(self, view: SandboxSpec) -> dict[str, str]:
        """What stands in for the host's /etc, by path in the scratch folder. Ordinary code looks
        up `localhost` and its own user."""
        uid, gid = self.uid() or os.getuid(), self.uid() or os.getgid()
        files = {"etc/passwd": f"sandbox:x:{uid}:{gid}::{SCRATCH}/home:/bin/sh\n"}
        return files if view.network else {**files, "etc/hosts": "127.0.0.1 localhost sandbox\n"}

    def command(self, view: SandboxSpec, limits: Limits, info_fd: int) -> list[str]:
        """The words to put before the command that runs inside."""
        words = [self.program, "--die-with-parent", "--new-session", "--info-fd", str(info_fd)]
        words += ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
        words += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        if not view.network:
            words.append("--unshare-net")
        if not self.drop_root:
            words += ["--unshare-user", "--cap-drop", "ALL"]
        for target, megabytes in ((SCRATCH, limits.disk_mb), ("/dev/shm", SHARED_MEMORY_MB)):
            words += ["--perms", "1777", "--size", str(megabytes << 20), "--tmpfs", target]
        words += _mounts(view)
        for path in self.own_files(view):
            words += ["--symlink", f"{SCRATCH}/{path}", f"/{path}"]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", SCRATCH]
        if (uid := self.uid()) is not None:
            words += [shutil.which("setpriv", path=os.defpath) or "setpriv", f"--reuid={uid}"]
            words += [f"--regid={uid}", "--clear-groups", "--inh-caps=-all", "--bounding-set=-all"]
        return words


def _mounts(view: SandboxSpec) -> list[str]:
    words: list[str] = []
    shown: list[Path] = []
    for path in map(Path, _SYSTEM + (_NETWORK if view.network else ())):
        if path.is_symlink() and path.parent != Path("/etc"):
            words += [*_parents(path), "--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            words += [*_parents(path), "--ro-bind", str(path), str(path)]
            shown.append(path)
    everything = shown + [mount.path for mount in view.mounts]
    blanks = [h for h in view.hidden if h.is_dir() and any(s in h.parents for s in everything)]
    # Outer folders first, so that a toolchain inside a blanked cache still shows.
    steps = [(m.path, ["--bind" if m.writable else "--ro-bind", str(m.path)]) for m in view.mounts]
    steps += [(folder, ["--tmpfs"]) for folder in blanks]
    for path, how in sorted(steps, key=lambda step: len(step[0].parts)):
        words += [*_parents(path), *how, str(path)]
    for folder in blanks:
        words += ["--remount-ro", str(folder)]
    return words


def _parents(path: Path) -> list[str]:
    """bubblewrap would make missing parents private to root."""
    return ["--dir", str(path.parent)] if path.parent != Path("/") else []
