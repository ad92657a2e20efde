"""Exact unified diffs between sets of files. Unlike a model's, they are never repaired."""

import base64
import binascii
import difflib
import re
from collections.abc import Iterator, Mapping

from evaluator.paths import is_plain_relative
from evaluator.suites.folder import UNPRINTABLE

Changes = dict[str, bytes | None]
"""Path -> its new content, or None if it is deleted."""

_SECTION = re.compile(r"^Index: (.*)\n", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d{1,9})(,\d+)? .*\n", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NO_NEWLINE = "\n\\ No newline at end of file\n"
_DELETED = "Deleted\n"
_BINARY = "Base64\n"


class PatchError(ValueError):
    pass


def is_storable(path: str) -> bool:
    hidden = ".git" in path.lower().split("/")
    return is_plain_relative(path) and not (hidden or UNPRINTABLE.search(path))


def write_patch(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> str:
    changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    return "".join(
        f"Index: {path}\n{_section(path, before.get(path, b''), after.get(path))}"
        for path in changed
    )


def read_patch(before: Mapping[str, bytes], patch: str) -> Changes:
    preamble, *parts = _SECTION.split(patch if patch.endswith("\n") else f"{patch}\n")
    if preamble.strip():
        raise PatchError("it must begin with a line `Index: PATH`")
    changes: Changes = {}
    for path, section in zip(parts[::2], parts[1::2], strict=True):
        if not is_storable(path) or path in changes:
            raise PatchError(f"{path!r} is named twice, or is no path inside the project")
        try:
            changes[path] = _applied(before.get(path, b""), section)
        except (PatchError, UnicodeDecodeError, binascii.Error) as error:
            raise PatchError(f"in {path}, {error}") from None
    return changes


def as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _section(path: str, before: bytes, after: bytes | None) -> str:
    if after is None:
        return _DELETED
    old, new = as_text(before), as_text(after)
    if old is None or new is None:
        return _BINARY + base64.encodebytes(after).decode()
    lines = difflib.unified_diff(_LINE.findall(old), _LINE.findall(new), path, path, n=2)
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def _applied(before: bytes, section: str) -> bytes | None:
    if section.strip() == _DELETED.strip():
        return None
    if section.startswith(_BINARY):
        return base64.decodebytes(section.removeprefix(_BINARY).encode())
    lines, done = _LINE.findall(before.decode()), 0
    result: list[str] = []
    _, *parts = _HUNK.split(section)
    for number, body in zip(parts[::3], parts[2::3], strict=True):
        marked = list(_marked_lines(body))
        old = [text for mark, text in marked if mark != "+"]
        start = int(number) - bool(old)
        if start < done or lines[start : start + len(old)] != old:
            raise PatchError(f"the hunk at line {number} does not match the file")
        result += [*lines[done:start], *(text for mark, text in marked if mark != "-")]
        done = start + len(old)
    return "".join([*result, *lines[done:]]).encode()


def _marked_lines(body: str) -> Iterator[tuple[str, str]]:
    """A hunk's counts are not read, so whoever edits it need not correct them."""
    lines = _LINE.findall(body)
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line == "\n":  # An editor stripped the space.
            yield " ", line
        elif line[0] in " +-":
            yield line[0], line[1:-1] if following.startswith("\\") else line[1:]
        elif line[0] != "\\":
            raise PatchError(f"the line {line[:40]!r} starts with neither a space, + nor -")
