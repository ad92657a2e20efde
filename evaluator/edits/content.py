"""Which parts of a reply are a file's content or a quotation, where a tag is only text."""

import re

from evaluator.edits.fences import FenceTracker, read_fence

_BLOCKS = (
    (re.compile(r"\s*+<{5,9} *+SEARCH *+>?\s*+$"), re.compile(r"\s*+>{5,9} *+REPLACE")),
    (re.compile(r"\*\*\* Begin Patch"), re.compile(r"\*\*\* End Patch")),
)
_QUOTATION = re.compile(r""""[^"]*+"|(?<!`)`[^`]++`(?!`)|(?<!\w)[bfru]{0,2}'[^']*+'(?!\w)""")


class Content:
    """Follows a reply line by line, through its fences, edit blocks and hunks."""

    def __init__(self) -> None:
        self._fences = FenceTracker()
        self._block_end: re.Pattern[str] | None = None
        self._in_hunk = False
        self.seen = False

    def holds(self, line: str) -> bool:
        """Whether this would be content as the next line. The lines around content are not."""
        if self._block_end:
            return not self._block_end.match(line)
        if self._continues_hunk(line):
            return True
        opening, fence = self._fences.opening, read_fence(line)
        if opening and fence and not fence.info and not self._fences.depth:
            return not fence.rivals(opening)
        return opening is not None

    def feed(self, line: str) -> None:
        if self._block_end:
            self._block_end = self._block_end if self.holds(line) else None
            return
        self._in_hunk = self._continues_hunk(line)
        if not self._in_hunk:
            self._block_end = next((end for start, end in _BLOCKS if start.match(line)), None)
            self._fences.feed(line)
        self.seen |= bool(self._in_hunk or self._block_end or self._fences.opening)

    def _continues_hunk(self, line: str) -> bool:
        return line.startswith("@@") or (self._in_hunk and line[:1] in " +-\\")


def without_quotations(line: str) -> str:
    """Strings and inline code are blanked, so that every position stays."""
    return _QUOTATION.sub(lambda found: " " * len(found[0]), line)
