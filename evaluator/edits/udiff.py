"""`udiff`: a unified diff."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evaluator.edits.changes import Change
from evaluator.edits.fences import fenced
from evaluator.edits.hunks import NO_NEWLINE, Hunk, add_file, apply_hunk, signed
from evaluator.edits.names import Name, is_known, only_file, resolve, resolve_for_lines
from evaluator.edits.paths import capped, require_safe, shown
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState
from evaluator.edits.udiff_sections import NULL, RawHunk, Section, SectionReader

SHAPE = "a fenced unified diff: `--- a/PATH`, `+++ b/PATH`, then hunks that begin with `@@`"


def apply(lines: Sequence[str], state: EditState) -> None:
    seen = set()
    sections = SectionReader(lines, state).read()
    copies = Counter(_identity(section, raw) for section in sections for raw in section.hunks)
    for section in sections:
        old, new = _names(section, state)
        label = shown((old if new.text == NULL else new).text) or "the diff"
        if old.text == NULL or _creates_unannounced(section, old, new, state):
            with state.edit(f"The diff that creates {label}"):
                rows = [row for raw in section.hunks for row in _parse(raw, state).rows]
                add_file(resolve(new, state, may_create=True), rows, state)
            continue
        # In `--- a.py.orig`, `+++ a.py` the first name is only a label.
        if new.text != NULL and not is_known(old.text, state) and is_known(new.text, state):
            old = new
        failures = len(state.faults)
        for count, raw in enumerate(section.hunks, 1):
            with state.edit(f"Hunk {count} of {label}"):
                hunk = _parse(raw, state, renumbered=old.text in seen)
                hunk = replace(hunk, copies=copies[_identity(section, raw)])
                confirms = old.text and hunk.side("-")
                document = state.open((resolve_for_lines if confirms else _existing)(old, state))
                if not hunk.rows and document.lines:
                    raise Refusal(EditFault.BAD_SYNTAX, "it has no lines.")
                apply_hunk(hunk, document, state)
        seen.add(old.text)
        if len(state.faults) == failures and (old.text != new.text or not section.hunks):
            with state.edit(f"The diff of {label}"):
                _move_or_delete(old, new, state)
    state.refuse_if_truncated()


def write(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        lines = [
            f"--- {NULL if change.old is None else f'a/{change.path}'}",
            f"+++ {NULL if change.new is None else f'b/{change.path}'}",
        ]
        growth = 0
        for hunk in change.hunks():
            start, old, new = hunk.number or 1, len(hunk.side("-")), len(hunk.side("+"))
            lines.append(f"@@ -{start - (not old)},{old} +{start + growth - (not new)},{new} @@")
            lines += hunk.rows
            growth += new - old
        yield from (*fenced(lines, "diff"), "")


def _identity(section: Section, raw: RawHunk) -> tuple[str, str, str]:
    return capped(section.old), raw.header, "\n".join(raw.lines).rstrip("\n")


def _names(section: Section, state: EditState) -> tuple[Name, Name]:
    """Without git's `a/` and `b/`, which are no slip here."""
    old, new = (capped(text.strip("`*\"'")) for text in (section.old, section.new))
    if (old, new) != (section.old, section.new):
        state.repair(Repair.DECORATED_NAME)
    old, new = (NULL if text in ("a/dev/null", "b/dev/null") else text for text in (old, new))
    real_folder = old in state and old[2:] not in state and new == NULL
    if old.startswith(("a/", NULL)) and new.startswith(("b/", NULL)) and not real_folder:
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    return Name(old, literal=True), Name(new, literal=True)


def _creates_unannounced(section: Section, old: Name, new: Name, state: EditState) -> bool:
    """A hunk at `-0,0` of a file that doesn't exist can only create it."""
    numbers = section.hunks[0].numbers if section.hunks else None
    if old != new or not new.text or is_known(new.text, state):
        return False
    if creates := bool(numbers and numbers[:2] == (0, 0)):
        state.repair(Repair.IMPLICIT_CREATE)
    return creates


def _existing(name: Name, state: EditState) -> str:
    return resolve(name, state, may_create=False) if name.text else only_file(state)


def _move_or_delete(old: Name, new: Name, state: EditState) -> None:
    if old == new:
        require_safe(old.text)
        raise Refusal(EditFault.BAD_SYNTAX, "it has no hunk.")
    source = _existing(old, state)
    if new.text == NULL:
        state.delete(source)
    else:
        state.move(source, resolve(new, state, may_create=True))


def _parse(raw: RawHunk, state: EditState, *, renumbered: bool = False) -> Hunk:
    if raw.cut_off:
        raise Refusal(EditFault.CUT_OFF, "the reply ends before the hunk does.")
    rows = [NO_NEWLINE if row[0] == "\\" else row for row in signed(raw.lines, state)]
    counts = len(Hunk(rows).side("-")), len(Hunk(rows).side("+"))
    numbers, number = raw.numbers, None
    if numbers:
        # A hunk of length 0 carries the number of the line before it.
        number = numbers[0] + (numbers[1] == counts[0] == 0)
    if not numbers or numbers[1:] != counts:
        state.repair(Repair.HUNK_COUNTS)
    anchor = raw.header[2:].partition("@@")[2].strip()
    if not numbers and not anchor and any(map(str.isalpha, raw.header)):
        anchor = raw.header.strip("@ \t")
    return Hunk(rows if any(counts) else [], number, renumbered, [anchor] if anchor else [])
