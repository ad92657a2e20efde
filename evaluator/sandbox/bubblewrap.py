"""The back end on bubblewrap: namespaces, with a tmpfs that the host reaches through /proc."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox.backend import Instance
from evaluator.sandbox.filesystem import SandboxFiles
from evaluator.sandbox.forking import Child, server_for
from evaluator.sandbox.monitor import ResourceMonitor
from evaluator.sandbox.sandbox import Sandbox
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import NETWORK_FILES, SYSTEM_FILES, SandboxSpec, environment
from evaluator.sandbox.syscalls import as_descriptor, common_filter

_PACKAGES = ("bubblewrap=0.11",)
SCRATCH = "/tmp"
SHARED_MEMORY_MB = 64
_FIRST_UID = 1_900_000_000


@dataclass(frozen=True)
class _Tree:
    """A sandbox's processes, and the host's paths to its folders."""

    init: Child
    scratch: str
    proc: str
    killed_from_outside: Callable[[], bool]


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
            tree = (self._fork if spec.warm else self._spawn)(shell, spec, limits, stack)

            def kill() -> None:
                # A namespace's init is the last of its processes to go.
                tree.init.kill()
                shell.process.wait()

            stack.callback(kill)
            files = SandboxFiles(tree.scratch, self._uid())
            stack.callback(files.close)
            files.make_folders("etc")
            files.write_in("etc", self._own_files(spec))
            monitor = ResourceMonitor(Path(tree.proc), limits)
            yield Instance(SCRATCH, files, monitor, kill, files.is_full, tree.killed_from_outside)

    def _spawn(self, shell: Shell, spec: SandboxSpec, limits: Limits, stack: ExitStack) -> _Tree:
        info, informing = os.pipe()
        with os.fdopen(info) as information:
            rules = as_descriptor(common_filter(spec.small_segments))
            with os.fdopen(informing), os.fdopen(rules):
                words = ["--die-with-parent", "--info-fd", str(informing), "--seccomp", str(rules)]
                command = self._command(spec, _scratch_sizes(limits), *words)
                shell.spawn([*command, *self._as_own_user()], spec, SCRATCH, [informing, rules])
            stack.callback(shell.kill_group)
            shell.await_start(_most_processes(limits))
            pid = json.load(information)["child-pid"]
        stack.callback(os.close, init := os.pidfd_open(pid))
        root = f"/proc/{pid}/root"
        # Code inside can kill the shell, but only the host can kill bubblewrap itself.
        return _Tree(
            Child(pid, init), root + SCRATCH, f"{root}/proc", lambda: shell.process.wait() < 0
        )

    def _fork(self, shell: Shell, spec: SandboxSpec, limits: Limits, stack: ExitStack) -> _Tree:
        """The server is in a sandbox of bubblewrap's, from which each fork has its view."""
        if os.geteuid() == 0 and not self.drop_root:
            raise OSError("a new /proc would be writable by root")

        def wrapper() -> list[str]:
            # As init, it takes every fork along when it ends.
            command = self._command(spec, {SCRATCH: 1 << 20}, "--as-pid-1")
            return [*command, "--remount-ro", SCRATCH]

        server = server_for(self, spec, wrapper)
        request = {
            "uid": self._uid(),
            "scratch": SCRATCH,
            "tmpfs": _scratch_sizes(limits),
            "filter": common_filter(spec.small_segments),
            "env": environment(spec, SCRATCH),
        }
        scratch, proc = (f"/proc/self/fd/{each}" for each in shell.fork(server, request))
        init = cast(Child, shell.process)
        stack.callback(init.kill)
        shell.await_start(_most_processes(limits))
        return _Tree(init, scratch, proc, lambda: server.ended)

    def _uid(self) -> int | None:
        return _FIRST_UID + threading.get_native_id() if self.drop_root else None

    def _own_files(self, spec: SandboxSpec) -> dict[str, bytes]:
        """What stands in for the host's /etc, in `etc` of the scratch folder. Ordinary code looks
        up `localhost` and its own user."""
        uid, gid = self._uid() or os.getuid(), self._uid() or os.getgid()
        files = {"passwd": f"sandbox:x:{uid}:{gid}::{SCRATCH}/home:/bin/sh\n".encode()}
        return files if spec.network else {**files, "hosts": b"127.0.0.1 localhost sandbox\n"}

    def _command(self, spec: SandboxSpec, tmpfs: Mapping[str, int], *options: str) -> list[str]:
        """The words to put before the command that runs inside."""
        words = [self.program, "--new-session", *options]
        words += ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
        words += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        if not spec.network:
            words.append("--unshare-net")
        if not self.drop_root:
            words += ["--unshare-user", "--cap-drop", "ALL"]
        for target, size in tmpfs.items():
            words += ["--perms", "1777", "--size", str(size), "--tmpfs", target]
        words += _mounts(spec)
        for name in self._own_files(spec):
            words += ["--symlink", f"{SCRATCH}/etc/{name}", f"/etc/{name}"]
        return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", SCRATCH]

    def _as_own_user(self) -> list[str]:
        if (uid := self._uid()) is None:
            return []
        words = [shutil.which("setpriv", path=os.defpath) or "setpriv", f"--reuid={uid}"]
        return [
            *words,
            f"--regid={uid}",
            "--clear-groups",
            "--inh-caps=-all",
            "--bounding-set=-all",
        ]


def _scratch_sizes(limits: Limits) -> dict[str, int]:
    return {SCRATCH: limits.disk_mb << 20, "/dev/shm": SHARED_MEMORY_MB << 20}


def _most_processes(limits: Limits) -> int:
    """The monitor gives the verdict; this holds until its next poll."""
    return 2 * limits.processes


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
