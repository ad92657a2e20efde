"""Where data and caches live. Several processes may share either folder."""

import os
import tempfile
from functools import lru_cache
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
"""Our own code. Once installed, it also holds the bundled suites and their references."""
_LONGEST_SOCKET_PARENT = 60


def home() -> Path:
    """The store and uploaded suites."""
    return _resolved(os.environ.get("EVALUATOR_HOME") or platformdirs.user_data_dir("evaluator"))


def cache() -> Path:
    """Toolchains, dependencies, cloned suites and verdicts: all of it can be made again."""
    return _resolved(os.environ.get("EVALUATOR_CACHE") or platformdirs.user_cache_dir("evaluator"))


def _resolved(path: str) -> Path:
    return _real(path) if path.startswith("/") else Path(path).resolve()


@lru_cache(16)
def _real(path: str) -> Path:
    """Each grading asks several times."""
    return Path(path).resolve()


def for_sockets() -> tempfile.TemporaryDirectory[str]:
    """A private folder with a short path: a socket's whole path must fit in about 100 bytes."""
    parent = None if len(tempfile.gettempdirb()) <= _LONGEST_SOCKET_PARENT else "/tmp"
    return tempfile.TemporaryDirectory(prefix="evaluator-", dir=parent)
