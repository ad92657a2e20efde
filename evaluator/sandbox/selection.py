"""From the user's choice to a back end that works on this machine."""

import platform
import sys
from collections.abc import Callable
from pathlib import Path

from evaluator.errors import SetupError
from evaluator.sandbox.backend import NoSandboxError, SandboxBackend, SandboxChoice
from evaluator.sandbox.bubblewrap import find_bubblewrap
from evaluator.sandbox.unconfined import Unconfined

_REMEDIES = {
    SandboxChoice.BUBBLEWRAP: (
        "allow bubblewrap its user namespaces (Ubuntu 24.04: `sudo sysctl "
        "kernel.apparmor_restrict_unprivileged_userns=0`; containers: see docs/sandbox.md)"
    ),
    SandboxChoice.LANDLOCK: "use a kernel that has Landlock",
}
_UNCONFINED = "pass --no-sandbox to run model-written code unconfined"


def select_backend(
    choice: SandboxChoice, install: Callable[[tuple[str, ...]], Path]
) -> SandboxBackend:
    """`install` gives the prefix of conda-forge packages. Raises `SetupError`."""
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise SetupError(
            "Tests run on Linux only, on x86-64 or ARM64: use WSL 2, a Linux VM, or a Linux server."
        )
    if choice is SandboxChoice.NONE:
        return Unconfined()
    problems = []
    candidates = list(_REMEDIES) if choice is SandboxChoice.AUTO else [choice]
    for candidate in candidates:
        try:
            if candidate is SandboxChoice.BUBBLEWRAP:
                return find_bubblewrap(install)
            from evaluator.sandbox.landlock import find_landlock

            return find_landlock()
        except SetupError as error:
            problems.append(f"{candidate}: {str(error).rstrip('.')}")
    remedy = ", or ".join([*(_REMEDIES[each] for each in candidates), _UNCONFINED])
    raise NoSandboxError("; ".join(problems), remedy)
