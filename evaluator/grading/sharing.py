"""How a test run shares a machine with the others of its service.

A run that is short of a core asks for room, and those that are overdue, which mostly are endless
loops, pause meanwhile. Asking is holding a lock on one byte of a file. So it reaches the threads
of the service and the processes of a Ray worker alike, and ends with whoever asked.
"""

import fcntl
import os
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from evaluator import folders
from evaluator.grading.jobs import Schedule, Turn
from evaluator.sandbox import Sandbox, StoppedError
from evaluator.sandbox.starvation import free_share_of_a_core

STARVED_SECONDS = 0.15
"""Less than this, lost in a run's worst second, is the noise of any machine."""
_STARVED_IN_A_REPEAT = 0.3
"""The failure has been seen before, so it takes more to doubt it."""
_QUIET_SHARE = 0.75
QUIET_WAIT_SECONDS = 10
_REPEAT_NICENESS = -15
_PAUSE_FOR_A_SECOND_RUN = 3
"""Seconds. So an overdue run comes to its end however many others arrive."""
_FOR_A_WHILE, _THROUGHOUT = 0, 1
_FLOCK = struct.Struct("hhqqi4x")

_gave_up_waiting = -float("inf")


class Sharing:
    """For one run."""

    def __init__(self, schedule: Schedule, stop: threading.Event | None) -> None:
        self._schedule, self._stop = schedule, stop or threading.Event()
        self._file: int | None = None
        self._asking = self._raised = self._pausing = False
        self._began = self._polled = time.monotonic()
        self._paused = 0.0

    def __enter__(self) -> "Sharing":
        if self._schedule.turn is Turn.ALONE:
            self._lock(fcntl.F_OFD_SETLK, fcntl.F_RDLCK, _THROUGHOUT)
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def await_quiet(self) -> None:
        """Before a run that is alone. Not again and again, where the machine stays busy."""
        global _gave_up_waiting
        began = time.monotonic()
        if self._schedule.turn is not Turn.ALONE or began < _gave_up_waiting + 60:
            return
        while free_share_of_a_core() < _QUIET_SHARE:
            if self._stop.wait(0.5):
                raise StoppedError
            if time.monotonic() > began + QUIET_WAIT_SECONDS:
                _gave_up_waiting = time.monotonic()
                return

    @contextmanager
    def running(self, sandbox: Sandbox) -> Iterator[None]:
        self._began = self._polled = time.monotonic()
        sandbox.should_pause = lambda: self._should_pause(sandbox)
        if self._schedule.turn is Turn.FIRST:
            yield
            return
        self._ask(True)
        usual = os.getpriority(os.PRIO_PROCESS, 0)
        with suppress(PermissionError):
            # This thread enforces the limits, so it must keep up.
            os.setpriority(os.PRIO_PROCESS, 0, min(usual, _REPEAT_NICENESS))
            sandbox.set_niceness(min(usual, _REPEAT_NICENESS))
            self._raised = True
        try:
            yield
        finally:
            os.setpriority(os.PRIO_PROCESS, 0, usual)

    def was_starved(self, sandbox: Sandbox) -> bool:
        """Asked when nothing runs inside any more."""
        lost = sandbox.starvation
        if self._schedule.turn is Turn.FIRST:
            return lost.possible > STARVED_SECONDS
        # Nothing that a solution does may end in an error, so a doubt needs a second witness.
        return lost.certain > _STARVED_IN_A_REPEAT or (
            lost.possible > _STARVED_IN_A_REPEAT and free_share_of_a_core() < _QUIET_SHARE
        )

    def _should_pause(self, sandbox: Sandbox) -> bool:
        now = time.monotonic()
        self._paused += now - self._polled if self._pausing else 0
        self._polled = now
        if now - self._began < self._schedule.overdue_after:
            if sandbox.starvation.possible > STARVED_SECONDS / 3:
                self._ask(True)
            return False
        self._ask(False)
        if self._raised:
            self._raised = False
            sandbox.set_niceness(os.getpriority(os.PRIO_PROCESS, os.getpid()))
        owed = self._paused > _PAUSE_FOR_A_SECOND_RUN * (now - self._began - self._paused)
        self._pausing = self._is_asked(_THROUGHOUT) or (
            self._schedule.turn is Turn.FIRST and not owed and self._is_asked(_FOR_A_WHILE)
        )
        return self._pausing

    def _ask(self, asking: bool) -> None:
        if asking != self._asking:
            self._asking = asking
            self._lock(fcntl.F_OFD_SETLK, fcntl.F_RDLCK if asking else fcntl.F_UNLCK, _FOR_A_WHILE)

    def _is_asked(self, how_long: int) -> bool:
        return self._lock(fcntl.F_OFD_GETLK, fcntl.F_WRLCK, how_long) != fcntl.F_UNLCK

    def _lock(self, command: int, kind: int, how_long: int) -> int:
        """Without the file nobody makes room, and a starved run is still found out."""
        with suppress(OSError):
            if self._file is None:
                self._file = os.open(folders.cache() / "cores", os.O_RDWR | os.O_CREAT, 0o600)
            request = _FLOCK.pack(kind, os.SEEK_SET, 2 * self._schedule.service + how_long, 1, 0)
            return int(_FLOCK.unpack(fcntl.fcntl(self._file, command, request))[0])
        return fcntl.F_UNLCK

    def _close(self) -> None:
        if self._file is not None:
            os.close(self._file)
