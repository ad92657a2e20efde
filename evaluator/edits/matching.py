"""Where in a file some lines stand."""

from collections.abc import Sequence
from dataclasses import dataclass

from evaluator.edits.document import BLANKS, BOM, Document, indent_of
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState

_LEVELS = (None, Repair.TRAILING_WHITESPACE, Repair.INDENT_SHIFT)
LINES_PER_STEP = 128
"""Scanning or moving lines runs at C's speed, so that many count as one step."""


@dataclass(frozen=True)
class Match:
    start: int
    repair: Repair | None = None
    added: str = ""
    removed: str = ""
    """With `added`, the indent shift from the reply's lines to the file's."""

    def shifted(self, line: str) -> str:
        if not line.strip(BLANKS):
            return line
        if not line.startswith(self.removed):
            why = "its lines are indented deeper than the file's, and its new lines are not."
            raise Refusal(EditFault.NO_MATCH, f"{why} Copy the file's indentation.")
        return self.added + line[len(self.removed) :]


def find(document: Document, lines: Sequence[str], state: EditState, first: int = 0) -> list[Match]:
    """The matches from the index `first` on, at the first level that has any."""
    wanted = [lines[0].removeprefix(BOM), *lines[1:]] if document.bom else list(lines)
    state.spend(len(wanted) // 8 + len(document.lines) // LINES_PER_STEP)
    found: dict[Repair | None, list[Match]] = {}
    for start in document.candidates(wanted):
        state.spend(4 + len(wanted))
        if start < first:
            continue
        actual = document.lines[start : start + len(wanted)]
        if actual == wanted:
            found.setdefault(None, []).append(Match(start))
        elif None not in found:
            state.spend(sum(map(len, actual)) // LINES_PER_STEP)
            if match := loose_match(start, actual, wanted):
                found.setdefault(match.repair, []).append(match)
    return next((found[level] for level in _LEVELS if level in found), [])


def loose_match(start: int, actual: list[str], wanted: list[str]) -> Match | None:
    shifts = set()
    for ours, theirs in zip(actual, wanted, strict=True):
        if ours.strip(BLANKS) != theirs.strip(BLANKS):
            return None
        if not ours.strip(BLANKS):
            continue
        ours, theirs = indent_of(ours), indent_of(theirs)
        if ours.endswith(theirs):
            shifts.add((ours.removesuffix(theirs), ""))
        elif theirs.endswith(ours):
            shifts.add(("", theirs.removesuffix(ours)))
        else:
            return None
        if len(shifts) > 1:
            return None
    if shifts <= {("", "")}:
        return Match(start, Repair.TRAILING_WHITESPACE)
    return Match(start, Repair.INDENT_SHIFT, *shifts.pop())
