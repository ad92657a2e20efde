"""`diff`: a file name, then SEARCH/REPLACE blocks in a fence."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from evaluator.edits.changes import Change
from evaluator.edits.document import Document, require_unicode
from evaluator.edits.fences import fenced
from evaluator.edits.file_kinds import kind_of
from evaluator.edits.hunks import Hunk, apply_hunk
from evaluator.edits.matching import find
from evaluator.edits.names import Name, mentioned, only_file, read_name, resolve, resolve_for_lines
from evaluator.edits.paths import shown
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.search_blocks import DIVIDER, REPLACE, SEARCH, Block, note_marker, read_blocks
from evaluator.edits.state import Abandoned, EditState

SHAPE = f"a file's path, then a fenced block with `{SEARCH}`, `{DIVIDER}` and `{REPLACE}` lines"


def apply(lines: Sequence[str], state: EditState) -> None:
    copies = _count_copies(lines, state)
    name: Name | None = None
    for block in read_blocks(lines, state):
        creates = _creates(block)
        own = _own_name(block, state, creates)
        name = own or name
        with state.edit(block.label + (f" ({shown(name.text)})" if name else "")):
            if not block.dividers():
                raise Refusal(EditFault.BAD_SYNTAX, f"it has no `{DIVIDER}` line.")
            path = _path(name, creates, state)
            if name and not own:
                _require_same_file(block, path, state)
            require_unicode(block.body)
            document = state.create(path) if creates else state.open(path)
            _apply_block(block, path, document, copies[path, *block.body], state)
    state.refuse_if_truncated()


def write(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        for block in blocks_of(change):
            yield from (change.name, *fenced(block, change.label), "")


def blocks_of(change: Change) -> Iterator[list[str]]:
    sides = [(hunk.side("-"), hunk.side("+")) for hunk in change.hunks()]
    if change.rewrite and change.old and change.new:
        # Emptying the file first is the only way to give it a final newline that it lacks.
        sides = [(sides[0][0], []), ([], sides[0][1])]
    return ([SEARCH, *old, DIVIDER, *new, REPLACE] for old, new in sides)


def _creates(block: Block) -> bool:
    dividers = block.dividers()
    return bool(dividers) and not "".join(block.body[: dividers[0]]).strip()


def _path(name: Name | None, creates: bool, state: EditState) -> str:
    if not name:
        return only_file(state)
    return resolve(name, state, may_create=True) if creates else resolve_for_lines(name, state)


def _count_copies(lines: Sequence[str], state: EditState) -> Counter[tuple[str, ...]]:
    """Of each block, by its path and lines. Reading ahead must leave no repair or fault behind."""
    scratch = EditState(state.given, state.rules, 0)
    copies: Counter[tuple[str, ...]] = Counter()
    name: Name | None = None
    with suppress(Abandoned):
        for block in read_blocks(lines, scratch):
            creates = _creates(block)
            name = _own_name(block, scratch, creates) or name
            with suppress(Refusal):
                copies[_path(name, creates, scratch), *block.body] += 1
    return copies


def _own_name(block: Block, state: EditState, creates: bool) -> Name | None:
    line = block.above[-1] if block.above else ""
    name = read_name(line, state) if line else None
    if not name and block.fence and not block.shares_fence:
        name = block.fence.name(state)
    # Taking a lone word for prose would append the new file to some other one.
    if not name and creates and re.fullmatch(r"[\w-]+", line):
        return Name(line)
    return name


def _require_same_file(block: Block, path: str, state: EditState) -> None:
    """A block without a name goes to the file before, unless the text has moved on to another."""
    spoken_of = next(filter(None, (mentioned(s, state) for s in reversed(block.above))), [])
    if any(other != path and state.may_write(other) for other in spoken_of):
        why = "it names no file, and the text above it speaks of another one."
        raise Refusal(EditFault.NO_FILE_NAME, f"{why} Give the path on a line of its own.")
    if not block.shares_fence:
        state.repair(Repair.MISSING_NAME)


def _apply_block(
    block: Block, path: str, document: Document, copies: int, state: EditState
) -> None:
    at = _divider(block, document, state)
    note_marker(block.body[at], DIVIDER, state)
    if (kind := kind_of(path)) and kind.code:
        _refuse_spare_divider(block, at)
    old, new = block.body[:at], block.body[at + 1 :]
    if old and not document.lines and not "".join(old).strip():
        state.repair(Repair.BLANK_LINE)
        old = []
    apply_hunk(replace(_hunk(old, new), at_end=not old, copies=copies), document, state)
    if new and not old:
        document.final_newline = True


def _refuse_spare_divider(block: Block, at: int) -> None:
    """One that SEARCH has too, or that underlines a heading, is the file's own."""
    body = block.body
    loose = [
        i
        for i in block.dividers()
        if i != at and (i in (0, at + 1) or len(body[i - 1].rstrip()) != len(body[i].rstrip()))
    ]
    if sum(i > at for i in loose) > sum(i < at for i in loose):
        why = f"it has a spare `{DIVIDER}` line, which would end up in the code."
        raise Refusal(EditFault.BAD_SYNTAX, f"{why} Put just one between the old and new lines.")


def _divider(block: Block, document: Document, state: EditState) -> int:
    """The `=======` line that ends SEARCH. The others are content."""
    body, dividers = block.body, block.dividers()
    if len(dividers) == 1:
        return dividers[0]
    # If a SEARCH matches then so does each shorter one, so the longest can be found by halving.
    matching = bisect_left(
        dividers, True, key=lambda i: i > 0 and not find(document, body[:i], state)
    )
    if matching <= 1:
        return dividers[0]
    shorter, longest = dividers[matching - 2 : matching]
    copies_text = "".join(body[shorter + 1 : longest]).strip()
    balanced = 2 * matching - 1 == len(dividers)
    if copies_text or balanced or longest == len(document.lines):
        return longest
    why = f"more than one of its `{DIVIDER}` lines could end SEARCH."
    raise Refusal(EditFault.SEVERAL_MATCHES, f"{why} Add the file's next line of text to SEARCH.")


def _hunk(old: list[str], new: list[str]) -> Hunk:
    """The lines that both sides begin and end with are context, and keep their bytes."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    rows = [f" {line}" for line in old[:head]]
    rows += [f"-{line}" for line in old[head : len(old) - tail]]
    rows += [f"+{line}" for line in new[head : len(new) - tail]]
    rows += [f" {line}" for line in old[len(old) - tail :]]
    return Hunk(rows, subject="its SEARCH lines")


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(old), len(new)))
