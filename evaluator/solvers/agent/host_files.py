"""Shows a user's own agent to its sandbox, read-only, and nothing of the user's beside it."""

import os
import re
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evaluator import folders
from evaluator.errors import InputError
from evaluator.sandbox import Mount, SandboxSpec
from evaluator.toolchains import ToolchainResolver

_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share")
# A sandbox has its own of each of these.
_SYSTEM = (
    *(f"{top}/{part}" for top in ("", "/usr", "/usr/local") for part in _PARTS),
    *("/dev", "/proc", "/sys", "/tmp/work", "/tmp/out", "/tmp/home", "/tmp/temp"),
)
_TOPS = ("/", "/tmp", "/etc", "/usr", "/usr/local")
# Every agent's sandbox shows the first and hides the second.
_OUR_PYTHON = Path(sys.base_prefix).resolve()


def show(
    named: list[Path], resolver: ToolchainResolver
) -> tuple[SandboxSpec, dict[int, list[Path]]]:
    """The view, and the files in it by size. Raises `InputError`."""
    roots = _outermost([root for path in named for root in _with_environment(path)])
    for path in (*named, *roots):
        _check_showable(path, as_stranger=resolver.backend().drop_root)
    shown, histories = _survey(roots)
    return SandboxSpec(tuple(map(Mount, roots)), hidden=histories), shown


def is_system(path: Path) -> bool:
    return str(path) in _TOPS or any(path.is_relative_to(folder) for folder in _SYSTEM)


def _with_environment(path: Path) -> Iterator[Path]:
    """An installed program needs all of its environment, and the Python that this was made from."""
    yield path
    yield from (folder for folder in path.parents if folder.name == "node_modules")
    for folder in (path, path.parent.parent):
        if (folder / "pyvenv.cfg").is_file():
            yield folder
            link = folder / "bin/python"
            settings = (folder / "pyvenv.cfg").read_text(errors="replace")
            homes = [Path(home.strip()) for home in re.findall(r"(?m)^home *=(.+)", settings)]
            bases = [home.parent for home in (*homes, link.resolve().parent)]
            yield from (b for b in bases if b.is_dir() and not is_system(b) and b != _OUR_PYTHON)


def _outermost(paths: list[Path]) -> list[Path]:
    return sorted({path for path in paths if not any(p in path.parents for p in paths)})


def _check_showable(path: Path, as_stranger: bool) -> None:
    real, ours = path.resolve(), (folders.home(), folders.cache())
    if any(p.is_relative_to(real) for p in (Path.home().resolve(), *ours)) or any(
        real.is_relative_to(folder) for folder in ours
    ):
        raise InputError(
            f"`agent.command` names {path}, which would show the agent your home folder "
            "or evaluator's own data: keep the agent in a folder of its own",
            "agent.command",
        )
    if as_stranger and not real.stat().st_mode & stat.S_IROTH:
        raise InputError(
            f"the sandbox's user cannot read {path}: run chmod -R o+rX on it", "agent.command"
        )


def _survey(roots: list[Path]) -> tuple[dict[int, list[Path]], tuple[Path, ...]]:
    """The files by size, and the git histories, whose packed files nobody could check."""
    files = [root for root in roots if root.is_file()]
    histories = []
    for root in roots:
        for top, inner, names in os.walk(root):
            inner[:] = [name for name in inner if Path(top, name) != folders.PACKAGE]
            if ".git" in inner:
                inner.remove(".git")
                histories.append(Path(top, ".git"))
            files += [Path(top, name) for name in names]
    sizes = defaultdict(list)
    for file in files:
        with suppress(OSError):
            if stat.S_ISREG((status := file.stat()).st_mode):
                sizes[status.st_size].append(file)
    return dict(sizes), tuple(histories)
