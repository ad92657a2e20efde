"""Tells whether a suite has changed, at a small part of the cost of loading it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from evaluator.suites import sources
from evaluator.suites.clone import Remote, clone
from evaluator.suites.folder import is_stray
from evaluator.suites.sources import SourceKind


def version_of(source: str) -> object:
    """Equal for as long as the suite stays the same. Blocks: it may ask a git server."""
    match sources.source_kind(source):
        case SourceKind.PUBLIC:
            return source
        case SourceKind.GIT:
            return clone(Remote.parse(source))[1]
        case SourceKind.BUNDLED:
            return _stamp(str(sources.bundle() / source))
        case SourceKind.FOLDER:
            return _stamp(os.path.expanduser(source))  # noqa: PTH111


def _stamp(root: str) -> object:
    try:
        status = os.stat(root)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns, sum(_file_stamps(root))


def _file_stamps(root: str) -> Iterator[int]:
    """A link is not followed: it leads to a file of the suite, or the suite doesn't load."""
    folders = [root]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if is_stray(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                # Unlike the time of modification, that of the last change cannot be set back.
                status = entry.stat(follow_symlinks=False)
                yield hash((entry.path, status.st_size, status.st_ctime_ns))
