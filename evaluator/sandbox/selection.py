"""From the user's choice to a back end that works on this machine."""

import sys
from collections.abc import Callable
from pathlib import Path

from evaluator.errors import SetupError
from evaluator.sandbox.backend import SandboxBackend, SandboxChoice
from evaluator.sandbox.bubblewrap import find_bubblewrap
from evaluator.sandbox.unconfined import Unconfined


def select_backend(
    choice: SandboxChoice, install: Callable[[tuple[str, ...]], Path]
) -> SandboxBackend:
    """`install` gives the prefix of conda-forge packages. Raises `SetupError`."""
    if sys.platform != "linux":
        raise SetupError("Tests run on Linux only: use WSL 2, a Linux VM, or a Linux server.")
    return Unconfined() if choice is SandboxChoice.NONE else find_bubblewrap(install)
