"""Runs commands under limits. Knows nothing of exercises."""

from evaluator.sandbox.bubblewrap import REMEDY, Bubblewrap, Mount, SandboxSpec
from evaluator.sandbox.pool import Pool
from evaluator.sandbox.sandbox import CommandResult, LimitExceededError, Sandbox, StoppedError

__all__ = [
    "REMEDY",
    "Bubblewrap",
    "CommandResult",
    "LimitExceededError",
    "Mount",
    "Pool",
    "Sandbox",
    "SandboxSpec",
    "StoppedError",
]
