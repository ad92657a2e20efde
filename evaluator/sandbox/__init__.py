"""Runs commands under limits. Knows nothing of exercises."""

from evaluator.sandbox.backend import (
    WEAKER_UNDER_LANDLOCK,
    NoSandboxError,
    SandboxBackend,
    SandboxChoice,
)
from evaluator.sandbox.pool import Pool
from evaluator.sandbox.sandbox import CommandResult, LimitExceededError, Sandbox, StoppedError
from evaluator.sandbox.selection import select_backend
from evaluator.sandbox.spec import Mount, SandboxSpec, WarmPython

__all__ = [
    "WEAKER_UNDER_LANDLOCK",
    "CommandResult",
    "LimitExceededError",
    "Mount",
    "NoSandboxError",
    "Pool",
    "Sandbox",
    "SandboxBackend",
    "SandboxChoice",
    "SandboxSpec",
    "StoppedError",
    "WarmPython",
    "select_backend",
]
