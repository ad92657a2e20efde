"""Reads what an agent left in its repo. Nothing there is trusted, its `.git` least of all."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from evaluator.exercise import Exercise, Solution
from evaluator.languages import LANGUAGES
from evaluator.runners.project import matches
from evaluator.sandbox import Sandbox
from evaluator.tree import Link, Tree

_FILE_BYTES = 1 << 20
_CHANGED_BYTES = 2 << 20
_NEW_FILES = 200
_PATH_CHARACTERS = 255
_LISTED = 100
# What tools leave behind unasked: it is no part of the edit, and not worth reporting.
_CACHE_MARK = "CACHEDIR.TAG"
_BACKUPS = ("*.orig", "*.bak", "*~")


@dataclass(frozen=True)
class Changes:
    files: Solution
    dropped: tuple[str, ...]


def read_changes(
    sandbox: Sandbox, exercise: Exercise, before: Solution, given: Tree, made: Set[str]
) -> Changes:
    """`given` is the work tree as the agent got it, and `made` has what its set-up added.

    A dropped change leaves the file as it was.
    """
    present = sandbox.files()
    known = {*given, *exercise.stub}
    # No solver may change a link or a mode.
    links = {path for path, data in given.items() if isinstance(data, Link)}
    given = {path: bytes(data) for path, data in given.items()}
    marks = {f"*/{_CACHE_MARK}", *(name for each in LANGUAGES.values() for name in each.caches)}
    caches = {p.parent for p in map(PurePosixPath, present) if f"*/{p.name}" in marks}
    caches -= {folder for path in known for folder in PurePosixPath(path).parents}
    new = (path for path in present if path not in known and path not in made)
    added = [path for path in new if not _is_litter(path, caches, exercise)]
    listed = set(present)
    files, dropped, room = dict(before), [], _CHANGED_BYTES
    for path in (*sorted(known - links), *added):
        plain = path in known or (path.isprintable() and len(path) <= _PATH_CHARACTERS)
        if not (plain and exercise.may_write(path)):
            if path not in given or not _is_same(sandbox.read(path), given[path]):
                dropped.append(path)
        elif (data := sandbox.read(path)) is None and path not in listed:
            files.pop(path, None)
            if path in exercise.support:
                files[path] = None
        elif data is None or data != given.get(path):
            text = _text(data, min(room, _FILE_BYTES))
            if text is None or (path not in known and len(files) >= len(before) + _NEW_FILES):
                dropped.append(path)
            else:
                files[path] = text
                room -= len(data or b"")
    names = [(p if p.isprintable() else ascii(p))[:_PATH_CHARACTERS] for p in sorted(dropped)]
    more = [f"and {len(names) - _LISTED} more"] if len(names) > _LISTED else []
    return Changes(files, (*names[:_LISTED], *more))


def _is_litter(path: str, caches: set[PurePosixPath], exercise: Exercise) -> bool:
    """An agent may use the tools of any language."""
    parts = path.split("/")
    named = {name for each in LANGUAGES.values() for name in each.caches}
    outputs = (pattern for each in LANGUAGES.values() for pattern in each.build_outputs)
    if any(part.startswith(".") or part in named for part in parts[:-1]):
        return True
    if not caches.isdisjoint(PurePosixPath(path).parents):
        return True
    made = parts[-1].startswith(".") or matches(path, (*outputs, *_BACKUPS))
    return made and not exercise.may_write(path)


def _is_same(read: bytes | None, given: bytes) -> bool:
    # A sandbox reads only the start of a very large file.
    return read == given or bool(read and len(read) > _FILE_BYTES and given.startswith(read))


def _text(data: bytes | None, most: int) -> str | None:
    """None for a link, or a binary or huge file."""
    if data is not None and len(data) <= most and b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode()
    return None
