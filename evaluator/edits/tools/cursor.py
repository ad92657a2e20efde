"""Places a file's hunks as Codex does: each at its first match below its anchor and the last."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from evaluator.edits.document import BOM, Document, require_unicode
from evaluator.edits.hunks import Hunk, apply_at, begins_with
from evaluator.edits.matching import LINES_PER_STEP, Match, loose_match
from evaluator.edits.mismatches import no_anchor, no_match, several_matches
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState

_AS_ASCII = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
    **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], " "),
}
_LEVELS: Sequence[Callable[[str], str]] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_AS_ASCII),
)
"""Lines match if they are equal in this form. The first level with any match decides."""


@dataclass
class Cursor:
    remarks: list[str]
    """Tells the model of a place that it may not have meant."""
    _at: int = 0
    _appended: int = 0
    """Lines that hunks have added at the end, which later hunks don't see."""

    def apply_hunk(self, hunk: Hunk, document: Document, state: EditState) -> None:
        require_unicode(hunk.rows)
        label = f"Note: {state.current_edit}"
        stop = len(document.lines) - self._appended
        state.spend(len(document.lines) // LINES_PER_STEP)
        if hunk.is_numbered:
            state.repair(Repair.LOOSE_ANCHOR)
        for anchor in hunk.anchors:
            self._at = _anchor(anchor, range(self._at, stop), document, state) + 1
        if not hunk.side("-"):
            if hunk.is_numbered and document.lines:
                raise Refusal(EditFault.BAD_SYNTAX, "line numbers don't place it. Add context.")
            if document.lines and not hunk.at_end:
                self.remarks.append(f"{label} has no context, so it went to the end of the file.")
            apply_at(Match(len(document.lines)), hunk, document, state)
            self._appended += len(hunk.side("+"))
            return
        hunk, starts = self._place(hunk, stop, document, state)
        if len(starts) > 1:
            if hunk.is_numbered:  # Codex knows no line numbers, and the first would be a guess.
                raise several_matches(hunk.subject, starts, len(hunk.side("-")), document)
            if not hunk.anchors:
                where = f"the first of {len(starts)} matches, at line {starts[0] + 1}"
                self.remarks.append(f"{label} went to {where}.")
        apply_at(_match(starts[0], hunk, document), hunk, document, state)
        self._at = starts[0] + len(hunk.side("+"))

    def _place(
        self, hunk: Hunk, stop: int, document: Document, state: EditState
    ) -> tuple[Hunk, list[int]]:
        forms = [hunk, *([_without_last_blank(hunk)] if hunk.side("-")[-1] == "" else [])]
        for start in dict.fromkeys((self._at, self._at - bool(hunk.anchors))):
            for form in forms:
                old = form.side("-")
                first = max(start, stop - len(old)) if hunk.at_end else start
                if found := _find(old, range(first, stop), document, state) if old else [first]:
                    if start < self._at:  # The anchor is repeated as the first line.
                        state.repair(Repair.LOOSE_ANCHOR)
                    return form, found
        if _find(hunk.side("-"), range(stop), document, state):
            where = "at its end" if hunk.at_end else f"below line {self._at}"
            why = f"{hunk.subject} are in the file, but not {where}. Give hunks in the file's order"
            raise Refusal(EditFault.NO_MATCH, f"{why}, each below the line after its `@@`.")
        raise no_match(hunk.subject, hunk.side("-"), document, state)


def _without_last_blank(hunk: Hunk) -> Hunk:
    """A blank last line often stands for the file's final newline, in the old lines or the new."""
    rows = list(hunk.rows)
    for other in "+-":
        last = max((n for n, row in enumerate(rows) if row[0] not in (other, "\\")), default=None)
        if last is not None and len(rows[last]) == 1:
            rows[last : last + 1] = [other] * (rows[last] == " ")
    return replace(hunk, rows=rows)


def _anchor(anchor: str, span: range, document: Document, state: EditState) -> int:
    if found := _find([anchor], span, document, state):
        return found[0]
    state.repair(Repair.LOOSE_ANCHOR)
    found = [n for n in span if begins_with(document.lines[n], anchor.strip())]
    if len(found) != 1:
        raise no_anchor(anchor, document, span.start)
    return found[0]


def _find(old: list[str], span: range, document: Document, state: EditState) -> list[int]:
    """The starts, within a span of lines, of the matches at the first level that has any."""
    old = [old[0].removeprefix(BOM), *old[1:]]
    starts = list(document.candidates(old))
    state.spend(len(starts))
    starts = [n for n in starts if n in span and n + len(old) <= span.stop]
    for level in _LEVELS:
        wanted, lines = list(map(level, old)), document.lines
        if level is _LEVELS[-1]:
            state.spend(len(span) + sum(map(len, lines)) // LINES_PER_STEP)
            possible = range(span.start, span.stop - len(old) + 1)
            starts = [n for n in possible if level(lines[n]) == wanted[0]]
        state.spend(len(starts) * (1 + len(old)) + len(lines) // LINES_PER_STEP)
        if found := [n for n in starts if list(map(level, lines[n : n + len(old)])) == wanted]:
            return found
    return []


def _match(start: int, hunk: Hunk, document: Document) -> Match:
    """New lines move with a uniform indent shift of the old ones, and otherwise stay as given."""
    old = hunk.side("-")
    old[:1] = [line.removeprefix(document.bom) for line in old[:1]]
    actual = document.lines[start : start + len(old)]
    if actual == old:
        return Match(start)
    with suppress(Refusal):
        if match := loose_match(start, actual, old):
            for line in hunk.side("+"):
                match.shifted(line)  # Refuses a line that is not indented enough to shift.
            return match
    return Match(start, Repair.LOOSE_MATCH)
