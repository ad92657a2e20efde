"""`search`: the lines of a project that match a pattern. It sees exactly what a view may see.

The pattern is a model's, so it goes to RE2, which never backtracks.
"""

import re
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import re2

from evaluator.edits.document import BOM
from evaluator.edits.file_tree import FileTree
from evaluator.edits.paths import storable
from evaluator.edits.state import EditState
from evaluator.edits.tools import view
from evaluator.edits.tools.locations import locate
from evaluator.edits.tools.tool import Arguments, Tool, parameter, text_argument

_MOST_ROWS = 150
_MOST_IN_A_FILE = 15
_MOST_OTHER_FILES = 50
_WIDEST = 200
_LARGEST_PROGRAM = 4000
_PIECE = re.compile(rb".{1,32768}[^\n]{0,32768}\n?", re.DOTALL)
"""Whole lines, but for very long ones. The time is checked between two pieces."""
_OPTIONS = re2.Options()
_OPTIONS.never_nl = _OPTIONS.never_capture = True
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 1 << 20


class _OutOfTimeError(Exception):
    pass


def _search(arguments: Arguments, state: EditState) -> str:
    wanted = text_argument(arguments, "pattern").encode()
    asked = text_argument(arguments, "path") if arguments.get("path") else "."
    files, path = state.given, locate(asked, state.given).path
    if not (paths := [path] if files.is_file(path) else files.under(path)):
        return view.missing(asked)
    pattern, note = _compiled(b"(?m)" + wanted), ""
    if pattern is None:
        pattern = _compiled(re2.escape(wanted))
        note = "[The pattern is not valid in RE2, or too large, so it was taken as plain text.]\n"
    if pattern is None:
        return "Error: the pattern is too long."
    rows: list[str] = []
    try:
        for row in _rows(pattern, paths, files, state.deadline):
            rows.append(row)
    except _OutOfTimeError:
        note += "[The search was stopped. Give a simpler pattern or a narrower `path`.]\n"
    return storable(note + ("\n".join(view.within_limit(rows)) or "No match was found."))


def _compiled(pattern: bytes) -> Any:
    try:
        compiled = re2.compile(pattern, _OPTIONS)
    except re2.error:
        return None
    return compiled if compiled.programsize <= _LARGEST_PROGRAM else None


def _rows(pattern: Any, paths: list[str], files: FileTree, deadline: float) -> Iterator[str]:
    """When there are many, the rest of the files are only named."""
    each, room, others = _MOST_IN_A_FILE if len(paths) > 1 else _MOST_ROWS, _MOST_ROWS, 0
    for path in paths:
        most = min(each, room)
        found = list(islice(_matches(pattern, files.content(path), deadline), most + 1))
        yield from (f"{path}:{number}:{line}" for number, line in found[:most])
        room -= len(found[:most])
        if len(found) > most:
            yield f"[more in {path}]"
            others += not room
        if others > _MOST_OTHER_FILES:
            yield "[Other files were not searched. Give a narrower pattern or `path`.]"
            return


def _matches(pattern: Any, data: bytes, deadline: float) -> Iterator[tuple[int, str]]:
    if b"\0" in data:
        return
    number = 1
    for piece in _PIECE.findall(data.removeprefix(BOM.encode()).replace(b"\r\n", b"\n")):
        if time.thread_time() > deadline:
            raise _OutOfTimeError
        at, stop = 0, len(piece.removesuffix(b"\n"))
        while at <= stop and (found := pattern.search(piece, at, stop)):
            start = piece.rfind(b"\n", 0, found.start()) + 1
            at = piece.find(b"\n", found.start()) + 1 or len(piece) + 1
            first = start if at - start <= _WIDEST else max(start, found.start() - _WIDEST // 4)
            line = piece[first : min(at - 1, first + _WIDEST)].decode(errors="replace")
            clipped = "…" * (first > start) + line + "…" * (first + _WIDEST < at - 1)
            yield number + piece.count(b"\n", 0, start), clipped
        number += piece.count(b"\n")


SEARCH = Tool(
    "search",
    "Finds the lines of the project's files that match a pattern, as path:line:text.",
    {
        "pattern": parameter("string", "A regular expression, within one line. (?i) ignores case."),
        "path": parameter("string", "A file or folder to search. The default is the project."),
    },
    ("pattern",),
    _search,
)
