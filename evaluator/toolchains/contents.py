"""Notices files that were deleted from a folder in the cache after it was made."""

import json
import math
import os
import tempfile
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from evaluator.toolchains.cache import build_id

_Listing = dict[str, tuple[int, list[str]]]
"""Each folder's time of change and its names."""


RECENT_SECONDS = 1

_last_intact: dict[Path, float] = {}


def is_intact(folder: Path, build: str, recently: bool = False) -> bool:
    """Whether this is still that build, with all that it held when it was first used. Looking at
    all of that takes longer than a quick test run, so it may do that it was so `recently`."""
    now = time.monotonic()
    if recently and now < _last_intact.get(folder, -math.inf) + RECENT_SECONDS:
        return build_id(folder) == build
    if intact := _holds_all(folder, build):
        _last_intact[folder] = now
    else:
        _last_intact.pop(folder, None)
    return intact


def _holds_all(folder: Path, build: str) -> bool:
    try:
        for inner, (changed, names) in _listing(folder, build).items():
            path = f"{folder}/{inner}"
            # A deletion changes its folder's time, so most folders need not be read.
            if os.stat(path).st_mtime_ns != changed and set(names).difference(os.listdir(path)):  # noqa: PTH116, PTH208
                return False
        return build_id(folder) == build
    except (FileNotFoundError, NotADirectoryError):
        return False


def discard(folder: Path, build: str) -> None:
    """Has it made again, unless someone else has seen to that."""
    with suppress(OSError), FileLock(f"{folder}.lock"):
        if build_id(folder) == build:
            (folder / ".whole").unlink()


def note_use(folder: Path) -> None:
    with suppress(OSError):
        os.utime(_record(folder))


def _record(folder: Path) -> Path:
    return Path(f"{folder}.contents")


@lru_cache(256)
def _listing(folder: Path, build: str) -> _Listing:
    with suppress(OSError, ValueError, KeyError):
        recorded: _Listing = json.loads(_record(folder).read_bytes())[build]
        return recorded
    listing = {
        os.path.relpath(top, folder): (Path(top).stat().st_mtime_ns, [*inner, *names])
        for top, inner, names in os.walk(folder)
        if not top.endswith("/__pycache__")  # Python does without these, only more slowly.
    }
    if build_id(folder) == build:
        with suppress(OSError):
            descriptor, draft = tempfile.mkstemp(dir=folder.parent)
            with os.fdopen(descriptor, "w") as file:
                json.dump({build: listing}, file)
            Path(draft).replace(_record(folder))
    return listing
