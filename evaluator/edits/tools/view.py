"""Shows a model a file or a folder, and finds the file that a call's path means."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from evaluator.edits.document import BOM, split_lines
from evaluator.edits.paths import capped, shown
from evaluator.edits.state import EditState
from evaluator.edits.tools.tool import Arguments, Tool, bad_argument, text_argument, whole_number

MOST_CHARACTERS = 30_000
PARAMETERS: Mapping[str, Mapping[str, object]] = {
    "path": {"type": "string", "description": "Relative to the project's root, which is `.`."},
    "view_range": {
        "type": "array",
        "items": {"type": "integer"},
        "description": "To view part of a file: its first and last line, from 1. -1 is the end.",
    },
}


def relative(path: str) -> str:
    """The root is empty."""
    return "/".join(part for part in capped(path).split("/") if part not in ("", "."))


def locate(path: str, is_known: Callable[[str], bool]) -> str:
    """Models are trained on absolute paths, and so make up a root such as /repo."""
    parts = relative(path).split("/")
    tails = ("/".join(parts[n:]) for n in range(len(parts) if path.startswith("/") else 1))
    return next((tail for tail in tails if is_known(tail)), relative(path))


def view(arguments: Arguments, state: EditState) -> str:
    """Looking for what isn't there is no fault, since it is how one looks around."""
    asked, span = text_argument(arguments, "path"), _span(arguments.get("view_range"))
    path = locate(asked, state.given.is_file)
    if state.given.is_file(path):
        data = state.given.content(path)
        return (
            "It is a binary file." if b"\0" in data else _file(data.decode(errors="replace"), span)
        )
    folder = f"{path}/" if path else ""
    if inside := [each.removeprefix(folder) for each in state.given.under(path)]:
        return _folder(folder, inside)
    return f"Error: there is no file or folder `{shown(asked)}`. View `.` to see the project."


def _span(value: object) -> tuple[int, int]:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if not value:
        return 1, -1
    match list(map(whole_number, value)) if isinstance(value, list) else None:
        case [int(first), int(last)]:
            return max(first, 1), last
    raise bad_argument("view_range", "two line numbers")


def _file(text: str, span: tuple[int, int]) -> str:
    lines, (first, last) = split_lines(text.removeprefix(BOM)), span
    if not lines:
        return "The file is empty."
    wanted = lines[first - 1 : None if last == -1 else max(last, 0)]
    if not wanted:
        return f"Error: `view_range` holds no line. The file has lines 1 to {len(lines)}."
    rows = _within_limit(f"{number:6}\t{line}" for number, line in enumerate(wanted, first))
    if len(rows) < len(wanted):
        rows.append(f"[The file has {len(lines)} lines. Give `view_range` to see the others.]")
    return "\n".join(rows)


def _folder(folder: str, inside: list[str]) -> str:
    """Two levels, or one if that is too much."""
    for depth in (2, 1):
        cut = (path.split("/", depth) for path in inside)
        entries = sorted({folder + "/".join(p[:depth]) + "/" * (len(p) > depth) for p in cut})
        if len(rows := _within_limit(entries)) == len(entries):
            return "\n".join(rows)
    return "\n".join([*rows, f"[and {len(entries) - len(rows)} more]"])


def _within_limit(rows: Iterable[str]) -> list[str]:
    kept: list[str] = []
    room = MOST_CHARACTERS
    for row in rows:
        if len(row) > room:
            return kept or [f"{row[:room]}…"]
        kept.append(row)
        room -= len(row) + 1
    return kept


VIEW = Tool("view", "Shows a file with line numbers, or a folder.", PARAMETERS, ("path",), view)
