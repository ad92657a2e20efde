"""What a call's path means. It is the same for every tool, and never depends on the command."""

import re
from typing import NamedTuple

from evaluator.edits.file_tree import FileTree
from evaluator.edits.paths import capped, require_safe
from evaluator.edits.result import Repair
from evaluator.edits.state import EditState

ROOT = "/repo"
"""Where a format with absolute paths says that the project is."""
# /workspace often holds the project in a folder of its own.
_USUAL_ROOT = re.compile(r"(?:testbed|app|project)(?:/|$)|workspace(?:/(?!.*/)|$)")


class Location(NamedTuple):
    path: str
    """Empty for the root, and still absolute if it is outside the project."""
    guessed: bool = False
    """Its leading folders were taken for the root only because the project doesn't have them."""


def locate(asked: str, files: FileTree) -> Location:
    """Models are trained on absolute paths, and so make up a root such as /repo."""
    parts = [part for part in capped(asked).split("/") if part not in ("", ".")]
    path = "/".join(parts)
    if asked.startswith("/") and parts[:1] == [ROOT[1:]]:
        return Location("/".join(parts[1:]))
    if not asked.startswith("/") or not parts or files.has(path):
        return Location(path)
    if root := _USUAL_ROOT.match(path):
        inside = path[root.end() :]
        # In a project with a folder `app`, /app/new.py could lie in it or beside it.
        return Location(inside, guessed=files.has(parts[0]) and not files.has(inside))
    start = next((n for n, part in enumerate(parts) if files.has(part)), None)
    if start is None or (start and parts[:-1] == ["tmp"]):
        return Location(path if len(parts) == 1 else f"/{path}")
    # A checkout often has the name of the package in it.
    if parts[start + 1 : start + 2] == [parts[start]] and not files.has("/".join(parts[start:])):
        start += 1
    return Location("/".join(parts[start:]), guessed=start > 0)


def path_to_edit(asked: str, state: EditState, *, whole: bool = False, root: str = "") -> str:
    """`whole` is for a call that replaces, makes or deletes a file, whatever it holds.

    `root` is the absolute path that the model was told of, if any.
    """
    path, guessed = locate(asked, state.given)
    if whole and guessed:
        require_safe(asked)  # A model's scratch file must not replace one of the project's.
    if asked.startswith("/") and not (root and asked.startswith(f"{root}/")):
        state.repair(Repair.PATH_PREFIX)
    state.require_writable(path)
    return path


def existing_text(path: str, state: EditState) -> str:
    state.require_file(path)
    return state.text(path)
