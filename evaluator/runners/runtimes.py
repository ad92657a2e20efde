"""Gives a project the version of its compiler that it needs."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from evaluator.errors import BrokenExerciseError
from evaluator.toolchains import BuildEnvironment, Toolchain


def use_runtime(
    environment: BuildEnvironment, toolchain: Toolchain, exact: str, least: Iterable[str]
) -> dict[str, str]:
    """The version that the suite names, else the machine's unless the project's files ask for a
    later one. Gives the variables with which a package manager on the host finds it."""
    environment.use(toolchain)
    env, have = environment.host_env(toolchain), _numbers(environment.versions[toolchain.name])
    wanted = _numbers(exact) if exact else max(map(_numbers, least), default=())
    if exact and not (re.fullmatch(r"\d+\.\d+(\.\d+)?", exact) and wanted >= toolchain.minimum):
        oldest = ".".join(map(str, toolchain.minimum))
        raise BrokenExerciseError(
            f"Its `runtime` is {exact!r}. Name a version of {toolchain.name}, from {oldest} on."
        )
    if have[: len(wanted)] == wanted if exact else have >= wanted:
        return env
    version = exact or ".".join(map(str, wanted[:2]))
    first, *others = toolchain.packages
    package = f"{first.partition('=')[0]}={version}"
    programs = environment.packages(package, *others, named_by_exercise=True) / "bin"
    environment.view = replace(environment.view, path=(programs, *environment.view.path))
    environment.versions[toolchain.name] = version
    return {"PATH": f"{programs}{os.pathsep}{env['PATH']}"}


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
