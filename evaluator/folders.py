"""Where data and caches live. Several processes may share either folder."""

import os
import tempfile
from pathlib import Path

import platformdirs

_LONGEST_SOCKET_PARENT = 60


def home() -> Path:
    """The store and uploaded suites."""
    return Path(
        os.environ.get("EVALUATOR_HOME") or platformdirs.user_data_dir("evaluator")
    ).resolve()


def cache() -> Path:
    """Toolchains, dependencies, cloned suites and verdicts: all of it can be made again."""
    return Path(
        os.environ.get("EVALUATOR_CACHE") or platformdirs.user_cache_dir("evaluator")
    ).resolve()


def for_sockets() -> tempfile.TemporaryDirectory[str]:
    """A private folder with a short path: a socket's whole path must fit in about 100 bytes."""
    parent = None if len(tempfile.gettempdirb()) <= _LONGEST_SOCKET_PARENT else "/tmp"
    return tempfile.TemporaryDirectory(prefix="evaluator-", dir=parent)
