"""Sandboxes that stay up between uses, for a tool that is slow to start."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from evaluator.sandbox.sandbox import Sandbox

_IDLE_SECONDS = 180


@dataclass(eq=False)
class _Member:
    sandbox: Future[Sandbox] = field(default_factory=Future)
    retired: threading.Event = field(default_factory=threading.Event)
    used: bool = True


class Pool:
    """Never run a solution in one of these: the next user would meet what it left."""

    def __init__(self, open_sandbox: Callable[[], AbstractContextManager[Sandbox]]) -> None:
        self._open_sandbox = open_sandbox
        self._idle: list[_Member] = []
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[Sandbox]:
        """A sandbox with a fresh budget. It is thrown away if the block raises."""
        with self._lock:
            member = self._idle.pop() if self._idle else _Member()
        if not member.sandbox.done():
            threading.Thread(target=self._keep, args=[member], daemon=True).start()
        try:
            sandbox = member.sandbox.result()
            sandbox.renew_budget()
            yield sandbox
        except BaseException:
            member.retired.set()
            raise
        with self._lock:
            member.used = True
            self._idle.append(member)

    def _keep(self, member: _Member) -> None:
        """A sandbox dies with the thread that started it, so each has a thread of its own."""
        try:
            with self._open_sandbox() as sandbox:
                member.sandbox.set_result(sandbox)
                while not member.retired.wait(_IDLE_SECONDS):
                    with self._lock:
                        if member in self._idle and not member.used:
                            self._idle.remove(member)
                            return
                        member.used = False
        except Exception as error:
            if not member.sandbox.done():
                member.sandbox.set_exception(error)
