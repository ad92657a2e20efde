"""What is started in an agent's sandbox."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evaluator.sandbox import SandboxSpec
from evaluator.toolchains import Toolchain


@dataclass(frozen=True)
class Program:
    name: str
    """For messages and the record."""
    script: str
    """For `sh -c`."""
    view: Callable[[], SandboxSpec] = SandboxSpec
    """Called for each attempt. It blocks while it installs what is gone from the cache."""
    toolchains: tuple[Toolchain, ...] = ()
    """Those that the agent itself is written for."""
    shown: Mapping[int, list[Path]] = field(default_factory=dict)
    """The user's own files that the sandbox sees, by size."""
    digest: str | None = None
    """Of the user's own files that the command names, if there are any."""
    always_calls: bool = False
    """If it ends without a model call, it is broken, whatever its exit code."""
