"""What the SUITE argument can name."""

import re
from enum import StrEnum
from pathlib import Path

from evaluator.suites.public import PUBLIC_SUITES

URL_HOST = re.compile(r"[A-Za-z][\w+.-]*://[^/]*|\w[\w.-]*@[\w.-]+:")
"""The start of a git URL, up to its path: `scheme://host` or `user@host:`."""


class SourceKind(StrEnum):
    BUNDLED = "bundled"
    PUBLIC = "public"
    GIT = "git"
    FOLDER = "folder"
    """Or a file."""


def source_kind(source: str) -> SourceKind:
    """A name wins over a folder of that name, so that it means the same everywhere."""
    if source in PUBLIC_SUITES:
        return SourceKind.PUBLIC
    if source in bundled_suites():
        return SourceKind.BUNDLED
    return SourceKind.GIT if URL_HOST.match(source) else SourceKind.FOLDER


def suite_names() -> tuple[str, ...]:
    return (*PUBLIC_SUITES, *bundled_suites())


def bundled_suites() -> tuple[str, ...]:
    folders = (path for path in bundle().glob("*") if path.is_dir())
    return tuple(sorted(path.name for path in folders if not path.name.startswith((".", "_"))))


def bundle() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    inside = package / "exercises"
    return inside if inside.is_dir() else package.parent / "exercises"
