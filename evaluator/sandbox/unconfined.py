"""No sandbox: a temporary folder, and all of the user's rights."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from evaluator.limits import Limits
from evaluator.sandbox.backend import Instance
from evaluator.sandbox.filesystem import SandboxFiles
from evaluator.sandbox.monitor import ResourceMonitor
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import SandboxSpec


class Unconfined:
    name = description = "none"
    confines = drop_root = False

    @contextmanager
    def start(self, shell: Shell, spec: SandboxSpec, limits: Limits) -> Iterator[Instance]:
        with ExitStack() as stack:
            root = stack.enter_context(tempfile.TemporaryDirectory(prefix="evaluator-"))
            shell.spawn([], spec, root)
            stack.callback(shell.kill_group)
            shell.await_start()
            files = stack.enter_context(closing(SandboxFiles(root, None)))
            monitor = ResourceMonitor(Path("/proc"), limits, session=shell.process.pid)
            yield Instance(root, files, monitor, shell.kill_group)
