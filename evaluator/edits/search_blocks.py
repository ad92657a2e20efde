"""Reading the SEARCH/REPLACE blocks of a reply, for `diff` and `diff-fenced`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evaluator.edits.document import indent_of
from evaluator.edits.fences import Fence, read_opening
from evaluator.edits.names import is_known, undecorated
from evaluator.edits.result import EditFault, Repair
from evaluator.edits.state import EditState

SEARCH, DIVIDER, REPLACE = "<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE"
_SEARCH = re.compile(r"[ \t]*+<{5,9} ?SEARCH(?: ?>)?[ \t]*+")
_DIVIDER = re.compile(r"={5,9}>?[ \t]*+")
_REPLACE = re.compile(r">{5,9} ?REPLACE(?: ?>)?[ \t]*+")
_BROKEN_MARKER = re.compile(r"\s*+(?:<{3,}+ *+SEARCH|>{3,}+ *+REPLACE)", re.IGNORECASE)


@dataclass
class Block:
    label: str
    above: list[str]
    """The lines of text since the block before, without fences and blank lines."""
    fence: Fence | None
    shares_fence: bool
    """The block before is in the same fence."""
    opening: str
    body: list[str] = field(default_factory=list)

    def dividers(self) -> list[int]:
        """Those as long as the opening marker, if there are any: the others are then content."""
        found = [i for i, line in enumerate(self.body) if _DIVIDER.fullmatch(line)]
        width = self.opening.count("<")
        return [i for i in found if self.body[i].count("=") == width] or found


def note_marker(line: str, proper: str, state: EditState) -> None:
    if line.rstrip().endswith(">"):
        state.repair(Repair.MARKER_SPACES)
        line = line.rstrip()[:-1]
    if line.count(proper[0]) != proper.count(proper[0]):
        state.repair(Repair.MARKER_LENGTH)
    if line.replace(proper[0], "") != proper.replace(proper[0], ""):
        state.repair(Repair.MARKER_SPACES)


def read_blocks(lines: Sequence[str], state: EditState) -> Iterator[Block]:
    above: list[str] = []
    fence: Fence | None = None
    fenced_lines: list[str] = []
    block: Block | None = None
    count, indent = 0, ""
    # So many lines of `above` came before a closing fence. They stay if a block follows at once,
    # because that fence was then meant to open it.
    past = 0
    for line in lines:
        if _SEARCH.fullmatch(line) and (block is None or indent_of(line) == indent):
            if block:
                why = f"the next block begins before its `{REPLACE}` line."
                state.refuse(block.label, EditFault.BAD_SYNTAX, why)
            count, indent = count + 1, indent_of(line)
            block = Block(f"Block {count}", above, fence, bool(fenced_lines), line)
            above, past = [], 0
        elif block:
            line = line.removeprefix(indent)
            if not _REPLACE.fullmatch(line):
                block.body.append(line)
                continue
            note_marker(block.opening, SEARCH, state)
            note_marker(line, REPLACE, state)
            if fence:
                fenced_lines += block.body
            else:
                state.repair(Repair.NO_FENCE)
            yield block
            block = None
        elif _BROKEN_MARKER.match(line):
            why = f"the line {line[:80]!r} is not part of a block with `{SEARCH}`, `{DIVIDER}`"
            why += f" and `{REPLACE}`, each on a line of its own."
            state.refuse(f"Block {count + 1}", EditFault.BAD_SYNTAX, why)
        elif found := read_opening(line):
            if fence and fenced_lines:
                fence.note_oddity(fenced_lines, state)
                if found.info:
                    state.repair(Repair.UNCLOSED_FENCE)
            if fence and not found.info:
                fence, past = None, len(above)
            else:
                del above[:past]
                fence, past = found, 0
                above += [found.prose] if found.prose else []
            fenced_lines = []
        elif line.strip():
            del above[:past]
            above.append(line)
            past = 0
    if block:
        state.refuse(block.label, EditFault.CUT_OFF, f"it has no `{REPLACE}` line.")
    elif count and _ends_in_a_beginning(above, fence, bool(fenced_lines), state):
        state.refuse(f"Block {count + 1}", EditFault.CUT_OFF, "the reply ends as it begins.")
    elif fence and fenced_lines:
        state.repair(Repair.UNCLOSED_FENCE)


def _ends_in_a_beginning(
    text: list[str], fence: Fence | None, used: bool, state: EditState
) -> bool:
    """Whether the text after the last block is part of a marker, or a name and an open fence."""
    if not text:
        return False
    if text[-1].startswith("<<") and SEARCH.startswith(text[-1]):
        return True
    return fence is not None and not used and is_known(undecorated(text[-1]), state)
