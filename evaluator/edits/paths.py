"""Which paths a reply may write, and what to tell the model of the others."""

import re
import unicodedata

from evaluator.edits.result import EditFault, Refusal
from evaluator.paths import is_plain_relative
from evaluator.text import without_surrogates

LONGEST_PATH = 1024
_LONGEST_PART = 255
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def capped(text: str) -> str:
    """Still too long to be a path, but cheap to look at again for each of many hunks."""
    return text[: 2 * LONGEST_PATH]


def shown(path: str) -> str:
    """A path as an error message quotes it."""
    text = path if path.isprintable() else ascii(path)[1:-1]
    return text if len(text) <= 120 else f"{text[:120]}…"


def storable(error: str) -> str:
    """An error quotes the reply, and must survive being stored and sent as UTF-8."""
    return without_surrogates(error).replace("\0", "\\0")


def is_safe(path: str) -> bool:
    return _danger(path) is None


def require_safe(path: str) -> None:
    if why := _danger(path):
        raise Refusal(
            EditFault.BAD_PATH,
            f"the path `{shown(path)}` {why}. Give a relative path inside the project.",
        )


def _danger(path: str) -> str | None:
    parts = path.split("/")
    if not path.isprintable() and any(unicodedata.category(c) in _INVISIBLE for c in path):
        return "holds a control or invisible character"
    if len(path.encode()) > LONGEST_PATH or any(len(p.encode()) > _LONGEST_PART for p in parts):
        return "is too long"
    if "\\" in path:
        return "holds a backslash"
    if re.match(r"/|~/|[A-Za-z]:", path):
        return "is absolute"
    if not is_plain_relative(path) or not all(part.strip(". ") for part in parts):
        return "holds `..`" if ".." in parts else "has an empty part"
    # Windows ignores trailing dots, spaces and stream names, and knows .git as git~1 too.
    if any(part.partition(":")[0].rstrip(". ").casefold() in (".git", "git~1") for part in parts):
        return "is in git's own folder"
    return None
