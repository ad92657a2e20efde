"""A hunk, which is what a SEARCH block, a unified diff and a patch all come down to."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from evaluator.edits.document import Document, require_unicode
from evaluator.edits.matching import LINES_PER_STEP, Match, find
from evaluator.edits.mismatches import no_anchor, no_match, several_matches
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState

NO_NEWLINE = "\\ No newline at end of file"


@dataclass(frozen=True)
class Hunk:
    rows: Sequence[str]
    """Lines behind a sign: space keeps, `-` removes, `+` adds, a backslash is `NO_NEWLINE`."""
    number: int | None = None
    """The line where it starts, in the file as it was before the reply."""
    renumbered: bool = False
    """The number may count the lines as earlier edits left them."""
    anchors: Sequence[str] = ()
    """Lines above it, outermost first."""
    is_numbered: bool = False
    """Its `@@` line has a unified diff's numbers, in a format that doesn't read them."""
    at_end: bool = False
    subject: str = "its context and `-` lines"
    copies: int = 1
    """How often the reply holds this very hunk for its file."""

    def side(self, sign: str) -> list[str]:
        return [row[1:] for row in self.rows if row[0] in (" ", sign)]

    def lacks_newline(self, sign: str) -> bool:
        pairs = zip(self.rows, self.rows[1:], strict=False)
        return any(row[0] in (" ", sign) and mark[0] == "\\" for row, mark in pairs)


def signed(lines: Sequence[str], state: EditState, blank: str = " ") -> list[str]:
    """The rows of a hunk as a model writes them. Blank lines at its end only set it apart."""
    rows = list(lines)
    while rows and not rows[-1]:
        rows.pop()
    for row in rows:
        if not row:
            state.repair(Repair.BLANK_LINE)
        elif row[0] not in " +-" and not row.startswith("\\ "):
            why = f"the line {row[:80]!r} starts with none of space, `-` and `+`."
            raise Refusal(EditFault.BAD_SYNTAX, why)
    return [row or blank for row in rows]


def apply_hunk(hunk: Hunk, document: Document, state: EditState) -> None:
    old = hunk.side("-")
    require_unicode(hunk.rows)
    key = document, tuple(hunk.rows)
    if state.applied_ahead[key]:
        state.applied_ahead[key] -= 1
        return
    matches = _locate(hunk, old, document, state) if old else [Match(_gap(hunk, document, state))]
    state.spend(len(matches) * (len(document.lines) // LINES_PER_STEP))
    for match in reversed(matches):
        apply_at(match, hunk, document, state)
    if len(matches) > 1:
        state.applied_ahead[key] = len(matches) - 1
        state.repair(Repair.REPEATED_EDIT)


def apply_at(match: Match, hunk: Hunk, document: Document, state: EditState) -> None:
    parts: list[str | int] = []
    at = match.start
    for row in hunk.rows:
        if row[0] == "+":
            parts.append(match.shifted(row[1:]))
        elif row[0] == " ":
            parts.append(at)
        at += row[0] in " -"
    reaches_end = at == len(document.lines)
    document.splice(match.start, at, parts, state.current_edit)
    if reaches_end and (hunk.lacks_newline("-") or hunk.lacks_newline("+")):
        document.final_newline = not hunk.lacks_newline("+")
    if match.repair:
        state.repair(match.repair)


def write_file(path: str, hunk: Hunk, state: EditState) -> None:
    """Gives a file, new or not, the hunk's lines. It keeps its BOM and its kind of line end."""
    lines = hunk.side("+")
    require_unicode(lines)
    document = state.create(path)
    document.splice(0, len(document.lines), lines, state.current_edit)
    document.final_newline = not hunk.lacks_newline("+")


def add_file(path: str, rows: Sequence[str], state: EditState) -> None:
    if any(row[0] == "-" or (row[0] == " " and row.strip()) for row in rows):
        raise Refusal(EditFault.BAD_SYNTAX, "every line of a new file must start with `+`.")
    if path in state:
        state.repair(Repair.OVERWRITE)
    write_file(path, Hunk(rows), state)


def _locate(hunk: Hunk, old: list[str], document: Document, state: EditState) -> list[Match]:
    anchored = _anchored(hunk, document, state)
    if hunk.anchors and not anchored:
        raise no_anchor(hunk.anchors[-1], document)
    # The anchor may be repeated among the hunk's own lines.
    matches = find(document, old, state, anchored[0] - len(old) + 1 if anchored else 0)
    if not matches and anchored and find(document, old, state):
        why = f"{hunk.subject} are in the file, but not below the line after its `@@`."
        raise Refusal(EditFault.NO_MATCH, why)
    if not matches:
        raise no_match(hunk.subject, old, document, state)
    if len(matches) == 1:
        return matches
    starts = [match.start for match in matches]
    pointed = [m for m in matches if _is_pointed_at(m.start, len(old), hunk, document)]
    if not pointed and hunk.anchors:
        following = {bisect_left(starts, at) for at in anchored}
        pointed = [matches[i] for i in sorted(following) if i < len(matches)]
    if len(pointed) == 1 or state.rules.lenient:
        return (pointed or matches)[:1]
    if hunk.copies == len(matches) and all(b - a >= len(old) for a, b in pairwise(starts)):
        return matches
    raise several_matches(hunk.subject, starts, len(old), document)


def _is_pointed_at(start: int, length: int, hunk: Hunk, document: Document) -> bool:
    if hunk.at_end:
        return start + length == len(document.lines)
    if not hunk.number:
        return False
    return document.numbers[start] == hunk.number or (hunk.renumbered and start + 1 == hunk.number)


def _anchored(hunk: Hunk, document: Document, state: EditState) -> list[int]:
    """The lines that the innermost anchor can mean."""
    found: list[int] = []
    for anchor in hunk.anchors:
        state.spend(len(document.lines) + sum(map(len, document.lines)) // LINES_PER_STEP)
        hits = list(document.candidates([anchor])) or [
            i for i, line in enumerate(document.lines) if begins_with(line, anchor.strip())
        ]
        if found:
            following = {bisect_left(hits, outer + 1) for outer in found}
            hits = [hits[i] for i in sorted(following) if i < len(hits)]
        if not hits:
            return []
        found = hits
    return found


def begins_with(line: str, anchor: str) -> bool:
    """`def add` stands for `def add(a, b):`, but not for `def add_all(items):`."""
    line = line.lstrip()
    return line.startswith(anchor) and not f"_{line[len(anchor) :][:1] or ' '}".isidentifier()


def _gap(hunk: Hunk, document: Document, state: EditState) -> int:
    """Where a hunk with no context goes."""
    size = len(document.lines)
    if hunk.at_end or not size:
        return size
    if hunk.number is not None:
        state.spend(size // 16)
        if hunk.number <= 1 or (hunk.renumbered and hunk.number <= size + 1):
            return max(0, hunk.number - 1)
        if hunk.number in document.numbers:
            return document.numbers.index(hunk.number)
        if hunk.number - 1 in document.numbers:
            return document.numbers.index(hunk.number - 1) + 1
        why = f"it has no context, and the file has no line {hunk.number - 1} to put it after."
        raise Refusal(EditFault.NO_MATCH, why)
    anchored = _anchored(hunk, document, state)
    if len(anchored) == 1:
        return anchored[0] + 1
    raise Refusal(EditFault.BAD_SYNTAX, "nothing says where its lines go. Add lines of context.")
