"""bun, from its makers' npm package. It runs scripts and tests, and installs nothing."""

import platform
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from evaluator.languages.javascript import packages
from evaluator.languages.javascript.scripts import Members, Step
from evaluator.toolchains import BuildEnvironment

_OLDEST = (1, 5, 0)
"""That the guards are made for. Those of 1.2 report no failure's message, and hide `expect`."""


def install(environment: BuildEnvironment, members: Members, steps: Iterable[Step]) -> Path | None:
    """The program's folder, if the tests need it."""
    if not any(re.search(r"\bbun\b", step.command) for step in steps):
        return None
    named = re.match(r"bun@(\d+)\.(\d+)\.(\d+)", str(members[""].get("packageManager")))
    version = ".".join(map(str, max(_OLDEST, tuple(map(int, named.groups() if named else ())))))
    processor = "x64" if platform.machine() == "x86_64" else "aarch64"
    package = f"@oven/bun-{sys.platform}-{processor}"
    environment.versions["bun"] = version
    return packages.program(environment, f"{package}@{version}") / package / "bin"
