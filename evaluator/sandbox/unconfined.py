"""No sandbox: a temporary folder, the limits, and all of the user's rights."""

from collections.abc import Iterator
from contextlib import contextmanager

from evaluator.limits import Limits
from evaluator.sandbox.backend import Instance
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import SandboxSpec
from evaluator.sandbox.supervised import supervised
from evaluator.sandbox.syscalls import memory_filter


class Unconfined:
    name = description = "none"
    confines = drop_root = False

    @contextmanager
    def start(self, shell: Shell, spec: SandboxSpec, limits: Limits) -> Iterator[Instance]:
        with supervised(shell) as tree:
            tree.spawn(spec, memory_filter())
            yield tree.instance(limits)
