"""Mined suite 1, whose patches were not git's: each file's part began with `Index: PATH`.

They are read as the suite loads, and nothing is written, since its folder may be read-only. A
suite that was mined further since then holds both kinds.
"""

import base64
import binascii
import re
from collections.abc import Iterator

from evaluator.suites.patches import PatchError, is_storable
from evaluator.tree import Tree, TreeChanges

_SECTION = re.compile(r"^Index: (.*)\n", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d{1,9})(,\d+)? .*\n", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_DELETED = "Deleted\n"
_BINARY = "Base64\n"


def is_of_format_1(patch: str) -> bool:
    return patch.lstrip().startswith("Index: ")


def format_1_changes(before: Tree, patch: str) -> TreeChanges:
    _, *parts = _SECTION.split(patch.lstrip().removesuffix("\n") + "\n")
    changes = {}
    for path, section in zip(parts[::2], parts[1::2], strict=True):
        if not is_storable(path) or path in changes:
            raise PatchError(f"{path!r} is named twice, or is no path inside the project")
        try:
            changes[path] = _applied(before.get(path, b""), section)
        except (PatchError, UnicodeDecodeError, binascii.Error) as error:
            raise PatchError(f"in {path}, {error}") from None
    return changes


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
