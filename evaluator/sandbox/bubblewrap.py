"""The back end on bubblewrap: namespaces, with a tmpfs that the host reaches through /proc."""

import json
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox.backend import Instance
from evaluator.sandbox.filesystem import SandboxFiles
from evaluator.sandbox.monitor import ResourceMonitor
from evaluator.sandbox.sandbox import Sandbox
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import NETWORK_FILES, SYSTEM_FILES, SandboxSpec
from evaluator.sandbox.syscalls import as_descriptor, common_filter

_PACKAGES = ("bubblewrap=0.11",)
SCRATCH = "/tmp"
SHARED_MEMORY_MB = 64
_FIRST_UID = 1_900_000_000


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    drop_root: bool
    """Root keeps its capabilities and ignores process limits in a user namespace, so it
    skips the namespace and switches to a uid that no other sandbox has."""

    name = "bubblewrap"
    confines = True

    @property
    def description(self) -> str:
        return f"bubblewrap ({self.program})"

    @contextmanager
    def start(self, shell: Shell, spec: SandboxSpec, limits: Limits) -> Iterator[Instance]:
        with ExitStack() as stack:
            info, informing = os.pipe()
            with os.fdopen(info) as information:
                rules = as_descriptor(common_filter(spec.small_segments))
                with os.fdopen(informing), os.fdopen(rules):
                    command = self._command(spec, limits, informing, rules)
                    shell.spawn(command, spec, SCRATCH, [informing, rules])
                stack.callback(shell.kill_group)
                # The monitor gives the verdict; this holds until its next poll. Shells differ on
                # the flag.
                most = 2 * limits.processes
                shell.await_start(f"ulimit -u {most} || ulimit -p {most};")
                pid = json.load(information)["child-pid"]
            init = os.pidfd_open(pid)
            stack.callback(os.close, init)

            def kill() -> None:
                # A namespace's init is the last of its processes to go.
                with suppress(ProcessLookupError):
                    signal.pidfd_send_signal(init, signal.SIGKILL)
                shell.process.wait()

            stack.callback(kill)
            files = SandboxFiles(f"/proc/{pid}/root{SCRATCH}", self._uid())
            stack.callback(files.close)
            for path, text in self._own_files(spec).items():
                files.write(path, text.encode())
            monitor = ResourceMonitor(Path(f"/proc/{pid}/root/proc"), limits)
            # Code inside can kill the shell, but only the host can kill bubblewrap itself.
            yield Instance(
                SCRATCH, files, monitor, kill, files.is_full, lambda: shell.process.wait() < 0
            )

    def _uid(self) -> int | None:
        return _FIRST_UID + threading.get_native_id() if self.drop_root else None

    def _own_files(self, spec: SandboxSpec) -> dict[str, str]:
        """What stands in for the host's /etc, by path in the scratch folder. Ordinary code looks
        up `localhost` and its own user."""
        uid, gid = self._uid() or os.getuid(), self._uid() or os.getgid()
        files = {"etc/passwd": f"sandbox:x:{uid}:{gid}::{SCRATCH}/home:/bin/sh\n"}
        return files if spec.network else {**files, "etc/hosts": "127.0.0.1 localhost sandbox\n"}

    def _command(
        self, spec: SandboxSpec, limits: Limits, info_fd: int, filter_fd: int
    ) -> list[str]:
        """The words to put before the command that runs inside."""
        words = [self.program, "--die-with-parent", "--new-session", "--info-fd", str(info_fd)]
        words += ["--seccomp", str(filter_fd)]
        words += ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
        words += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        if not spec.network:
            words.append("--unshare-net")
        if not self.drop_root:
            words += ["--unshare-user", "--cap-drop", "ALL"]
        for target, megabytes in ((SCRATCH, limits.disk_mb), ("/dev/shm", SHARED_MEMORY_MB)):
            words += ["--perms", "1777", "--size", str(megabytes << 20), "--tmpfs", target]
        words += _mounts(spec)
        for path in self._own_files(spec):
            words += ["--symlink", f"{SCRATCH}/{path}", f"/{path}"]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", SCRATCH]
        if (uid := self._uid()) is not None:
            words += [shutil.which("setpriv", path=os.defpath) or "setpriv", f"--reuid={uid}"]
            words += [f"--regid={uid}", "--clear-groups", "--inh-caps=-all", "--bounding-set=-all"]
        return words


def find_bubblewrap(install: Callable[[tuple[str, ...]], Path]) -> Bubblewrap:
    """`install` gives the prefix of conda-forge packages. Raises `SetupError`."""
    result: Bubblewrap | str = ""
    if program := shutil.which("bwrap"):
        result = _try(program)
    # Another build helps only where the host has none, or one too old for our options.
    if isinstance(result, str) and (not program or "nknown option" in result):
        result = _try(str(install(_PACKAGES) / "bin/bwrap"))
    if isinstance(result, str):
        raise SetupError(result)
    return result


def _try(program: str) -> Bubblewrap | str:
    problem = ""
    # Root inside a container may have a user namespace but no spare uids.
    for drop_root in (True, False) if os.geteuid() == 0 else (False,):
        backend = Bubblewrap(program, drop_root)
        try:
            with Sandbox(backend, SandboxSpec(), Limits()):
                return backend
        except SetupError as error:
            problem = str(error)
    return problem


def _mounts(spec: SandboxSpec) -> list[str]:
    words: list[str] = []
    shown: list[Path] = []
    for path in map(Path, SYSTEM_FILES + (NETWORK_FILES if spec.network else ())):
        if path.is_symlink() and path.parent != Path("/etc"):
            words += [*_parents(path), "--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            words += [*_parents(path), "--ro-bind", str(path), str(path)]
            shown.append(path)
    everything = {*shown, *(mount.path for mount in spec.mounts)}
    blanks = [h for h in spec.hidden if not everything.isdisjoint(h.parents) and h.is_dir()]
    # Outer folders first, so that a toolchain inside a blanked cache still shows.
    steps = [(m.path, ["--bind" if m.writable else "--ro-bind", str(m.path)]) for m in spec.mounts]
    steps += [(folder, ["--tmpfs"]) for folder in blanks]
    for path, how in sorted(steps, key=lambda step: len(step[0].parts)):
        words += [*_parents(path), *how, str(path)]
    for folder in blanks:
        words += ["--remount-ro", str(folder)]
    return words


def _parents(path: Path) -> list[str]:
    """bubblewrap would make missing parents private to root."""
    return ["--dir", str(path.parent)] if path.parent != Path("/") else []
