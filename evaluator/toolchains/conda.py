"""Installs conda-forge packages into a folder, with no conda on the machine."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from evaluator import folders
from evaluator.errors import SetupError
from evaluator.toolchains.cache import Progress
from evaluator.toolchains.host import error_summary, kill_with_parent

# A channel or URL in a spec would install from somewhere else.
_SPEC = re.compile(r"[\w.+-]+ ?([=<>!~][\w.*,=<>!+-]*)?")
_NO_MATCH = 3
"""The child's exit code when conda-forge has nothing that fits the specs."""


class InstallError(SetupError):
    """conda-forge does not have the packages, or cannot be reached."""


def install(packages: tuple[str, ...], prefix: Path, progress: Progress) -> None:
    """In a child process, because py-rattler can crash an interpreter as it exits."""
    what = ", ".join(packages)
    if not all(map(_SPEC.fullmatch, packages)):
        raise InstallError(
            f"Cannot install {what}: write conda-forge packages as NAME or NAME=1.2."
        )
    command = [*kill_with_parent(), sys.executable, "-P", "-m", __name__, str(prefix), *packages]
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as child:
            for line in child.stdout or ():
                if re.fullmatch(r"[01]\.\d+\n", line):
                    progress(f"Installing {what}", float(line))
        if child.returncode:
            errors.seek(0)
            cause = error_summary(errors.read()).removeprefix("error: ").rstrip(".")
            suspect = "the names and versions" if child.returncode == _NO_MATCH else "the network"
            raise InstallError(
                f"Could not install {what} from conda-forge: {cause}. "
                f"Check {suspect}, or install it on the host."
            )


async def _install(prefix: Path, packages: list[str]) -> None:
    import rattler

    print("0.0", flush=True)
    downloads = folders.cache() / "conda"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    installing = asyncio.ensure_future(
        rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    )
    while not installing.done():
        await asyncio.wait([installing], timeout=0.2)
        linked = {path.stem for path in prefix.glob("conda-meta/*.json")}
        done = sum(
            r.size or 1 for r in records if f"{r.name.normalized}-{r.version}-{r.build}" in linked
        )
        print(f"{done / sum(r.size or 1 for r in records):.3f}", flush=True)
    installing.result()


def _exit_code(failure: Exception) -> int:
    from rattler.exceptions import InvalidMatchSpecError, SolverError

    return _NO_MATCH if isinstance(failure, InvalidMatchSpecError | SolverError) else 1


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as failure:
        print("error:", *str(failure).split(), file=sys.stderr, flush=True)
        os._exit(_exit_code(failure))
    os._exit(0)
