"""Python's interpreter."""

import sys
from pathlib import Path

from evaluator.toolchains import Toolchain

# The interpreter that runs the service, without the packages installed for it.
PYTHON = str(Path(sys.executable).resolve())
TOOLCHAIN = Toolchain(
    name="python",
    program=PYTHON,
    packages=(),
    probe=f"'{PYTHON}' -S -c 'import sys, unittest; print(sys.version)'",
    ask_prefix=("-S", "-c", "import sys; print(sys.base_prefix)"),
    env={"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"},
    host_packages=("lib*/python3*/site-packages", "lib*/python3*/dist-packages"),
)
