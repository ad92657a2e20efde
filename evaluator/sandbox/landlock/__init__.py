"""The back end that needs no privilege.

Landlock decides which files open (`files`). A seccomp filter (`rules`) refuses the other ways to
the host, and passes the calls that honest code needs to the service (`broker`).
"""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import landlockpy
from seccompy.notify import Listener

from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox.backend import Instance
from evaluator.sandbox.landlock.broker import Broker
from evaluator.sandbox.landlock.files import ruleset_for
from evaluator.sandbox.landlock.rules import landlock_filter
from evaluator.sandbox.landlock.tmp import redirection
from evaluator.sandbox.listening import serving
from evaluator.sandbox.sandbox import Sandbox
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import SandboxSpec
from evaluator.sandbox.supervised import supervised

_OLDEST_ABI = 3
"""Before it, any file of the user's can be truncated."""
# These programs accept a missing file in /etc, but not one that they may not read.
_ENV = {"OPENSSL_CONF": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Landlock:
    abi: int
    """No feature of a later version is used."""

    name = "landlock"
    confines = True
    drop_root = False

    @property
    def description(self) -> str:
        return f"landlock (ABI {self.abi})"

    @contextmanager
    def start(self, shell: Shell, spec: SandboxSpec, limits: Limits) -> Iterator[Instance]:
        with ExitStack() as stack:
            tree = stack.enter_context(supervised(shell))
            writable = (tree.root, *(m.path.resolve() for m in spec.mounts if m.writable))
            with ruleset_for(spec, writable, self.abi) as ruleset:
                program = landlock_filter(self.abi, spec.network, spec.watch_stops)
                # A process has one listener at most, so here the broker watches for stops.
                inner = replace(spec, env={**_ENV, **spec.env}, watch_stops=False)
                shown = (tree.folder, *(mount.path for mount in spec.mounts))
                first = redirection(tree.root / "tmp", shown) if spec.needs_tmp else ""
                tree.spawn(inner, program, ruleset.fileno(), first)
            instance = tree.instance(limits)
            [listener] = socket.recv_fds(tree.channel, 1, 1)[1]
            broker = Broker(writable, tree.shared_memory, tree.processes, shell.stops_itself)
            stack.enter_context(serving(lambda: Listener(listener), broker.answer))
            stack.callback(instance.kill)
            # Nothing inside can signal the supervisor.
            yield replace(instance, killed_from_outside=lambda: shell.process.poll() is not None)


def find_landlock() -> Landlock:
    """Raises `SetupError`."""
    try:
        abi = landlockpy.abi_version()
    except OSError as error:
        raise SetupError(f"Landlock is forbidden here: {error.strerror}") from None
    if abi < _OLDEST_ABI:
        raise SetupError("Landlock needs Linux 6.2 or later, with Landlock switched on")
    backend = Landlock(abi)
    with Sandbox(backend, SandboxSpec(), Limits()) as sandbox:
        if (done := sandbox.run("chmod", "755", ".")).code:
            raise SetupError(f"Landlock's calls cannot be answered here: {done.output.strip()}")
    return backend
