"""Replacing a string in a file, which several formats do under different names."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from evaluator.edits.document import split_lines, usual_newline
from evaluator.edits.excerpts import nearest, places
from evaluator.edits.result import EditFault, Refusal
from evaluator.edits.state import EditState
from evaluator.edits.tools.locations import existing_text, path_to_edit
from evaluator.edits.tools.tool import (
    Arguments,
    Files,
    Parameters,
    bad_argument,
    parameter,
    parsed,
    text_argument,
)

PARAMETERS: Parameters = {
    "old_string": parameter("string", "Text that the file holds exactly once."),
    "new_string": parameter("string", "What takes its place."),
    "replace_all": parameter("boolean", "Replace each occurrence of old_string. Default: false."),
}
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LARGEST = 16 << 20
_CHARACTERS_PER_STEP = 256


@dataclass(frozen=True)
class Replacement:
    old: str
    new: str
    every: bool = False

    def apply(self, text: str, name: str = "old_string") -> str:
        """A view hides line ends, so LF and CRLF match each other, and the file keeps its own.

        `name` is the format's for the old text.
        """
        old, plain = _with_lf(self.old), _with_lf(text)
        if not old:
            if text.strip():
                raise bad_argument(name, "text that is in the file")
            return self.new
        if (start := plain.find(old)) < 0:
            why = f"`{name}` is not in the file. Copy it exactly, without line numbers."
            raise Refusal(
                EditFault.NO_MATCH, why, lambda: nearest(split_lines(text), split_lines(old))
            )
        if not self.every and (second := plain.find(old, start + 1)) >= 0:
            why = f"`{name}` is in the file more than once. Add text around it to single one out"
            why += ", or set `replace_all`." if name in PARAMETERS else "."
            lines = [plain.count("\n", 0, at) for at in (start, second)]
            length = len(split_lines(old))
            raise Refusal(
                EditFault.SEVERAL_MATCHES, why, lambda: places(split_lines(text), lines, length)
            )
        new = with_ends_of(text, self.new)
        if self.every and len(text) + plain.count(old) * len(new) > _LARGEST:
            raise Refusal(EditFault.TOO_COMPLEX, f"the file would be over {_LARGEST >> 20} MB.")
        return new.join(_around(old, text))


def replace_string(asked: str, arguments: Arguments, state: EditState, root: str = "") -> str:
    """By `PARAMETERS`, and gives the file's path. An empty `old_string` makes or fills a file."""
    old, new = (text_argument(arguments, name) for name in ("old_string", "new_string"))
    every = parsed(str(arguments.get("replace_all") or False).lower())
    if not isinstance(every, bool):
        raise bad_argument("replace_all", "true or false")
    path = path_to_edit(asked, state, whole=not old, root=root)
    text = existing_text(path, state) if old or path in state else ""
    edited = Replacement(old, new, every).apply(text)
    # With `replace_all`, a short list of edits could otherwise fill the memory.
    state.spend(max(len(edited) - len(text), 0))
    state.spend(len(text) // _CHARACTERS_PER_STEP + text.count("\r") + every * text.count(old))
    state.write(path, edited)
    state.edits += 1
    return path


def replacements(text: str, wanted: str) -> list[Replacement]:
    """Those that turn a text into the wanted one. Empty if they would not give exactly that."""
    old, new = lines_with_ends(text), lines_with_ends(wanted)
    found = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes() if text else ():
        (_, i, _, k, _), (_, _, j, _, m) = group[0], group[-1]
        found.append(Replacement("".join(old[i:j]), "".join(new[k:m])))
        try:
            text = found[-1].apply(text)
        except Refusal:
            return []
    return found if text == wanted else []


def changed_files(before: Files, after: Files) -> Iterator[tuple[str, str, str]]:
    """Each path with its old and new text, for a format that empties a file to delete it."""
    wanted = dict.fromkeys(before, "") | dict(after)
    changed = [path for path, text in wanted.items() if text != before.get(path)]
    # A reply without an edit is not well-formed, so one file is written as it is.
    return ((path, before.get(path, ""), wanted[path]) for path in changed or list(wanted)[:1])


def lines_with_ends(text: str) -> list[str]:
    return _LINE.findall(text)


def with_ends_of(file: str, text: str) -> str:
    is_crlf = usual_newline(file) == "\r\n"
    return _with_lf(text).replace("\n", "\r\n") if is_crlf else text


def _around(old: str, text: str) -> Iterator[str]:
    """The parts of the text between the occurrences of `old`, with their own line ends."""
    shortened = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]
    at = 0
    for part in _with_lf(text).split(old):
        start, stop = (n + bisect_left(shortened, n) for n in (at, at + len(part)))
        yield text[start:stop]
        at += len(part) + len(old)


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")
