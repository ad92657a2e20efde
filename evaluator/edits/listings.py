"""Reading the fenced blocks of a reply and the names above them, for `whole`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from evaluator.edits.fences import Fence, FenceTracker, read_fence
from evaluator.edits.file_kinds import (
    SHELL,
    TEXT,
    is_command,
    is_source,
    kind_labelled,
    kind_of,
)
from evaluator.edits.names import Name, is_known, read_name
from evaluator.edits.state import EditState
from evaluator.edits.syntax import Syntax

_COMMENT = re.compile(r"\s*+(?://|#|/\*|<!--)")


@dataclass
class Listing:
    number: int
    fence: Fence
    name: Name | None
    lines: list[str] = field(default_factory=list)
    closed: bool = False
    before_bare_block: bool = False
    """The next block has no label and no name, so its fences may be this file's."""

    @property
    def kind(self) -> Syntax | None:
        if not self.fence.label and is_command(self.lines):
            return SHELL
        return kind_labelled(self.fence.label)

    def is_plainly(self, kind: Syntax | None) -> bool:
        if kind is not None and self.kind is kind:
            return True
        return self.kind in (None, TEXT) and is_source(self.lines, kind)

    def has_unclear_end(self, is_prose: bool, state: EditState) -> bool:
        """Only a prose file is expected to hold fences as long as its own."""
        in_string = sum(line.count('"""') for line in self.lines) % 2
        if self.before_bare_block and (is_prose or in_string):
            return True
        if not any((f := read_fence(line)) and f.rivals(self.fence) for line in self.lines):
            return False
        if is_prose:
            return not self.closed and self._swallows_another(state)
        return not self.closed or self._swallows_another(state)

    def _swallows_another(self, state: EditState) -> bool:
        """Whether its closing fence was forgotten before the next file's name and fence."""
        text = [line for line in self.lines if line.strip()]
        return any(
            (fence := read_fence(line))
            and fence.rivals(self.fence)
            and (name := read_name(above, state))
            and (is_known(name.text, state) or not self.closed)
            for above, line in pairwise(text)
        )


def read_listings(lines: Sequence[str], state: EditState) -> list[Listing]:
    listings = list(_blocks(lines, state))
    for listing, following in pairwise(listings):
        bare = not following.fence.info and not following.name
        listing.before_bare_block = bare and following.fence.rivals(listing.fence)
    for listing in listings:
        if not listing.closed:
            _close_on_last_line(listing)
        if not listing.name and listing.lines:
            _take_name_from_first_line(listing, state)
    return listings


def _blocks(lines: Sequence[str], state: EditState) -> Iterator[Listing]:
    fences = FenceTracker()
    listing: Listing | None = None
    above, count = "", 0
    for line in lines:
        crossed = fences.feed(line)
        if listing and crossed:
            listing.closed = True
            yield listing
            listing, above = None, ""
        elif listing:
            listing.lines.append(line.removeprefix(listing.fence.indent))
        elif fence := fences.opening:
            count, above = count + 1, fence.prose or above
            name = read_name(above, state) if above else None
            if name and _is_expression(name, fence, state):
                name = None
            listing = Listing(count, fence, name or fence.name(state))
        elif line.strip():
            above = line
    if listing:
        yield listing


def _is_expression(name: Name, fence: Fence, state: EditState) -> bool:
    """As `items.sort` is above a block of Python, whose files have other extensions."""
    kind = kind_labelled(fence.label)
    if name.literal or is_known(name.text, state) or not re.fullmatch(r"\w+(?:\.\w+)+", name.text):
        return False
    return kind_of(name.text) is None and kind is not None and bool(kind.code)


def _close_on_last_line(listing: Listing) -> None:
    """As in `}` followed at once by the fence, or a closing fence shorter than the opening one."""
    lines, mark = listing.lines, listing.fence.mark[0]
    while lines and not lines[-1].strip():
        lines.pop()
    alone = not any(map(read_fence, lines[:-1]))
    if lines and alone and lines[-1].rstrip().endswith(mark * 3):
        last = lines.pop().rstrip().rstrip(mark)
        lines += [last] if last.strip() else []


def _take_name_from_first_line(listing: Listing, state: EditState) -> None:
    """Only a given file counts: a comment that names some other file is just a comment."""
    first = listing.lines[0]
    name = read_name(first, state)
    if name and is_known(name.text, state):
        is_comment = _COMMENT.match(first)
        # With one file a comment tells us nothing, and a usage example may carry it too.
        if not is_comment or len(state.editable) > 1:
            listing.name = Name(name.text, decorated=True)
        if not is_comment:
            del listing.lines[0]
