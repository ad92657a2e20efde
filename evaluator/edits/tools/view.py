"""Shows a model a file or a folder. Looking for what isn't there is no fault."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from evaluator.edits.document import BOM, split_lines
from evaluator.edits.file_tree import FileTree
from evaluator.edits.paths import shown, storable
from evaluator.edits.state import EditState
from evaluator.edits.tools.locations import locate
from evaluator.edits.tools.tool import (
    Arguments,
    Tool,
    bad_argument,
    parameter,
    parsed,
    text_argument,
    whole_number,
)

PATH = {"path": parameter("string", "Relative to the project's root, which is `.`.")}
_MOST_CHARACTERS = 30_000
_MOST_FOR_SUBFOLDERS = 15_000
_HOLDS_SOURCE = {"src", "lib", "packages", "crates"}


class Span(NamedTuple):
    first: int
    last: int
    """-1 is the end."""
    named: str = "`view_range`"
    """The arguments that chose it."""


def show(asked: str, span: Span, state: EditState, root: str = "") -> str:
    """`root` goes before each path of a folder."""
    files, path = state.given, locate(asked, state.given).path
    if files.is_file(path):
        data = files.content(path)
        text = data.decode(errors="replace")
        return "It is a binary file." if b"\0" in data else _file(text, span)
    if not files.count_under(path):
        return missing(asked, root)
    entries = _folder(path, files)
    rows = within_limit(root + entry for entry in entries)
    more = len(entries) - len(rows)
    return "\n".join([*rows, f"[and {more} more]"] if more else rows)


def missing(asked: str, root: str = "") -> str:
    top = root.rstrip("/") or "."
    return storable(f"Error: there is no file or folder `{shown(asked)}`. The project is `{top}`.")


def numbered(lines: Iterable[str], first: int = 1) -> Iterator[str]:
    return (f"{number:6}\t{line}" for number, line in enumerate(lines, first))


def within_limit(rows: Iterable[str]) -> list[str]:
    kept: list[str] = []
    room = _MOST_CHARACTERS
    for row in rows:
        if len(row) > room:
            return kept or [f"{row[:room]}…"]
        kept.append(row)
        room -= len(row) + 1
    return kept


def _view(arguments: Arguments, state: EditState) -> str:
    asked, span = text_argument(arguments, "path"), parsed(arguments.get("view_range")) or [1, -1]
    match list(map(whole_number, span)) if isinstance(span, list) else None:
        case [int(first), int(last)]:
            # Models fill an argument that they don't use with zeros.
            return show(asked, Span(max(first, 1), last or -1), state)
    raise bad_argument("view_range", "two line numbers")


def _file(text: str, span: Span) -> str:
    lines = split_lines(text.removeprefix(BOM))
    if not lines:
        return "The file is empty."
    wanted = lines[span.first - 1 : None if span.last == -1 else max(span.last, 0)]
    if not wanted:
        return f"Error: no line is within {span.named}. The file has lines 1 to {len(lines)}."
    rows = within_limit(numbered(wanted, span.first))
    if len(rows) < len(wanted):
        rows.append(f"[The file has {len(lines)} lines. Give {span.named} to see the others.]")
    return "\n".join(rows)


def _folder(folder: str, files: FileTree) -> list[str]:
    """Its entries. Subfolders are opened while there is room: the nearest, and source, first."""
    listed: set[str] = set()
    room, waiting = _MOST_FOR_SUBFOLDERS, [(0, False, 0, folder)]
    while waiting:
        depth, _, _, path = heapq.heappop(waiting)
        entries = _entries(path, files)
        size = sum(len(entry) + 1 for entry in entries)
        if listed and size > room:
            continue
        listed.discard(f"{path}/")
        listed.update(entries)
        room -= size
        for inner in (entry[:-1] for entry in entries if entry.endswith("/")):
            parts = inner.split("/")
            # Neither src/ nor the org/example/ of a Java package takes one further from the top.
            step = 0 if len(entries) == 1 or parts[-1] in _HOLDS_SOURCE else 1
            is_other = _HOLDS_SOURCE.isdisjoint(parts)
            if not parts[-1].startswith("."):
                heapq.heappush(waiting, (depth + step, is_other, files.count_under(inner), inner))
    return sorted(listed)


def _entries(folder: str, files: FileTree) -> list[str]:
    """Those of one level. A folder's ends with a slash."""
    start = len(folder) + 1 if folder else 0
    names = (path[: path.find("/", start) + 1 or None] for path in files.under(folder))
    return [name for name, _ in groupby(names)]


VIEW = Tool(
    "view",
    "Shows a file with line numbers, or a folder.",
    {
        **PATH,
        "view_range": {
            "type": "array",
            "items": {"type": "integer"},
            "description": "For part of a file: its first and last line, from 1. -1 is the end.",
        },
    },
    ("path",),
    _view,
)
