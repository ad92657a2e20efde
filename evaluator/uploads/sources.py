"""Between `upload:DIGEST` and the path `uploads/DIGEST/NAME` under EVALUATOR_HOME."""

import os
import re
from contextlib import suppress
from pathlib import Path

from evaluator import folders
from evaluator.errors import InputError

PREFIX = "upload:"
DIGEST = re.compile("[0-9a-f]{64}")


def uploads_dir() -> Path:
    return Path(os.path.realpath(folders.home() / "uploads"))


def resolve(source: str, field: str = "suite") -> str:
    """An upload's local path. Any other source is returned as it is."""
    if not source.startswith(PREFIX):
        return source
    digest = source.removeprefix(PREFIX)
    if DIGEST.fullmatch(digest):
        for path in (uploads_dir() / digest).glob("*"):
            with suppress(OSError):
                os.utime(path.parent)  # The least recently used are the first to be removed.
            return str(path)
    raise InputError(f"There is no {source[:80]!r} here. Upload it again.", field)


def is_upload(source: str) -> bool:
    """Whether the source is an upload, by its name or by any path that leads into one."""
    if source.startswith(PREFIX):
        return True
    path = os.path.expanduser(source)  # noqa: PTH111
    return source.isprintable() and Path(os.path.realpath(path)).is_relative_to(uploads_dir())


def without_uploads_dir(message: str) -> str:
    """Names an upload's files as their sender knows them."""
    return re.sub(f"{re.escape(str(uploads_dir()))}/{DIGEST.pattern}/", "", message)
