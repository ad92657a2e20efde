"""What a way of confining processes must provide."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox.filesystem import SandboxFiles
from evaluator.sandbox.monitor import ResourceMonitor
from evaluator.sandbox.shell import Shell
from evaluator.sandbox.spec import SandboxSpec


class SandboxChoice(StrEnum):
    """The back end that the user asked for."""

    AUTO = "auto"
    BUBBLEWRAP = "bubblewrap"
    LANDLOCK = "landlock"
    NONE = "none"


WEAKER_UNDER_LANDLOCK = "tests share the host's user, loopback ports, process list and disk"


class NoSandboxError(SetupError):
    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return f"{self.problem}. To get a sandbox, {self.remedy}."


@dataclass(frozen=True)
class Instance:
    """A running sandbox, as the host reaches it."""

    root: str
    """Its writable folder, as commands see it."""
    files: SandboxFiles
    monitor: ResourceMonitor
    kill: Callable[[], None]
    """Returns when everything inside is dead."""
    disk_is_full: Callable[[], bool]
    killed_from_outside: Callable[[], bool] = lambda: False
    """Asked when the shell has died, which code inside can also bring about."""


class SandboxBackend(Protocol):
    @property
    def name(self) -> str:
        """As a run's conditions record it."""

    @property
    def description(self) -> str:
        """For `doctor`."""

    @property
    def confines(self) -> bool:
        """Whether commands see only what their spec shows."""

    @property
    def drop_root(self) -> bool:
        """Whether commands run as a user of their own, who can read only what anyone can."""

    def start(
        self, shell: Shell, spec: SandboxSpec, limits: Limits
    ) -> AbstractContextManager[Instance]:
        """Starts the shell inside, and leaves nothing behind on exit. Raises `OSError`."""
