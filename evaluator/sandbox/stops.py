"""Tells whether a sandbox stops its own processes, since /proc doesn't say who sent a signal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from seccompy import Filter, FilterFlag
from seccompy.notify import Listener, Notification, RespFlag
from seccompy.syscalls import syscall_name

from evaluator.sandbox.listening import serving
from evaluator.sandbox.syscalls import bits

_STOPS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_F_SETSIG, _SET_PDEATHSIG = 10, 1
_SENDERS = {"kill": 1, "tkill": 1, "tgkill": 2, "rt_sigqueueinfo": 1, "rt_tgsigqueueinfo": 2}
_WAYS: dict[str, list[tuple[tuple[int, int, int], ...]]] = {
    **{
        name: [((argument, stop, 0xFFFFFFFF),) for stop in _STOPS]
        for name, argument in {**_SENDERS, "pidfd_send_signal": 1}.items()
    },
    "clone": [((0, stop, 0xFF),) for stop in _STOPS],
    "prctl": [((0, _SET_PDEATHSIG, 0xFFFFFFFF), (1, stop, 0xFFFFFFFF)) for stop in _STOPS],
    "fcntl": [((1, _F_SETSIG, 0xFFFFFFFF), (2, stop, 0xFFFFFFFF)) for stop in _STOPS],
    # A filter cannot see which signal these will send.
    **{name: [()] for name in ("timer_create", "mq_notify", "ptrace")},
}
"""The calls that can stop a process, each with the arguments, values and masks by which it does."""


def notify_stops(rules: Filter) -> None:
    for name, ways in _WAYS.items():
        for way in ways:
            rules.notify(name, args=[bits(*test) for test in way])


def is_a_stop(request: Notification) -> bool:
    return any(
        all(request.args[argument] & mask == value for argument, value, mask in way)
        for way in _WAYS.get(syscall_name(request.nr), ())
    )


@contextmanager
def watching(spawn: Callable[[], None], seen: threading.Event) -> Iterator[None]:
    """Calls `spawn` in a thread whose filter its children inherit. Each call goes through."""

    def open_listener() -> Listener:
        rules = Filter(flags=FilterFlag.NEW_LISTENER)
        notify_stops(rules)
        listener = rules.load()
        assert listener is not None
        spawn()
        return listener

    def answer(listener: Listener, request: Notification) -> None:
        seen.set()
        listener.respond(request.id, flags=RespFlag.CONTINUE)

    with serving(open_listener, answer):
        yield
