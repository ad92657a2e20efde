"""Finds or installs compilers and dependencies, and keeps warm build caches."""

from evaluator.toolchains.cache import Progress
from evaluator.toolchains.environment import BuildEnvironment
from evaluator.toolchains.host import run_on_host
from evaluator.toolchains.resolver import ToolchainResolver
from evaluator.toolchains.toolchain import Toolchain

__all__ = ["BuildEnvironment", "Progress", "Toolchain", "ToolchainResolver", "run_on_host"]
