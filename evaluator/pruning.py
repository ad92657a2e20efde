"""What takes space in the cache, and freeing it while other processes work there."""

import fcntl
import math
import os
import shutil
import stat
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from filelock import FileLock

from evaluator import folders
from evaluator.errors import InputError
from evaluator.uploads.sources import uploads_dir

_DEFAULT_GB = 20
_SHARE_OF_VERDICTS = 0.05
TRIM_SECONDS = 600


@dataclass(frozen=True)
class Part:
    name: str
    bytes: int
    entries: int
    folder: str


def usage() -> list[Part]:
    cache = folders.cache()
    places = {
        "environments": (cache / "shelf", "*/"),
        "downloads": (cache / "conda", "packages/*/"),
        "verdicts": (cache / "verdicts", "*/*"),
        "suites": (cache / "suites", "*/"),
        "uploads": (uploads_dir(), "*/"),
    }
    return [
        Part(name, _size(folder), len(_listed(folder, pattern)), str(folder))
        for name, (folder, pattern) in places.items()
    ]


def limit_bytes() -> int:
    with suppress(ValueError):
        if 0 < (size := float(os.environ.get("EVALUATOR_CACHE_GB") or _DEFAULT_GB)) < math.inf:
            return int(size * 1e9)
    raise InputError("EVALUATOR_CACHE_GB must be a number above 0, such as 20.")


def prune(keep_bytes: int = 0) -> None:
    """Removes verdicts and environments, least recently used first, but none that is in use."""
    cache, for_verdicts = folders.cache(), int(keep_bytes * _SHARE_OF_VERDICTS)
    _shrink(_listed(cache / "verdicts", "*/*"), for_verdicts, _mtime, _remove_file)
    environments = _listed(cache / "shelf", "*/")
    room = keep_bytes - for_verdicts
    if sum(map(_size, (*environments, cache / "conda"))) > room:
        _remove_downloads(environments)
        _shrink(environments, room, _last_use, _remove_environment)
    for discarded in _listed(cache, "discarded-*/"):
        _remove_tree(discarded)


def trim_if_due() -> None:
    """Holds the cache to its limit. One of the processes that share it does so now and then."""
    stamp = folders.cache() / "trimmed"
    with suppress(OSError):
        if time.time() - _mtime(stamp) >= TRIM_SECONDS:
            stamp.touch()
            prune(limit_bytes())


def _shrink(
    paths: list[Path], most: int, used: Callable[[Path], float], remove: Callable[[Path], bool]
) -> None:
    sizes = {path: _size(path) for path in sorted(paths, key=used)}
    excess = sum(sizes.values()) - most
    for path, size in sizes.items():
        if excess > 0 and remove(path):
            excess -= size


def _remove_file(path: Path) -> bool:
    with suppress(OSError):
        path.unlink()
    return True


def _remove_environment(folder: Path) -> bool:
    """Whoever makes it holds its lock file, and a sandbox that shows it holds the folder."""
    with suppress(OSError), FileLock(f"{folder}.lock", blocking=False), ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        _discard(folder)
        Path(f"{folder}.contents").unlink(missing_ok=True)
        return True
    return False


def _remove_downloads(environments: list[Path]) -> None:
    """Unless an environment is being made, which may be reading them."""
    with suppress(OSError):
        for folder in environments:
            with FileLock(f"{folder}.lock", blocking=False):
                pass
        _discard(folders.cache() / "conda")


def _discard(folder: Path) -> None:
    """At one stroke, so that nobody sees a part of it."""
    if folder.exists():
        folder.rename(folders.cache() / f"discarded-{uuid.uuid4().hex}")


def _remove_tree(folder: Path) -> None:
    # Go makes the folders of its modules read-only.
    for top, _, _ in os.walk(folder):
        with suppress(OSError):
            Path(top).chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _listed(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        return list(folder.glob(pattern))
    return []


def _last_use(environment: Path) -> float:
    return max(_mtime(environment), _mtime(Path(f"{environment}.contents")))


def _mtime(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0


def _size(path: Path) -> int:
    return sum(_sizes(path))


def _sizes(path: Path) -> Iterator[int]:
    """A file with several names, as conda's are, counts once in all."""
    inside = (f"{top}/{name}" for top, inner, names in os.walk(path) for name in (*inner, *names))
    for each in chain([str(path)], inside):
        with suppress(OSError):
            status = os.lstat(each)
            links = status.st_nlink if stat.S_ISREG(status.st_mode) else 1
            yield status.st_blocks * 512 // links
