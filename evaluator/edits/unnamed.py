"""Which of several unnamed blocks is the file, and not a draft, a quotation or an example."""

import re
from collections.abc import Sequence

from evaluator.edits.document import BOM, split_lines
from evaluator.edits.file_kinds import ANY_CODE, kind_of
from evaluator.edits.listings import Listing

_CHARACTERS_READ = 300


def last_whole_answer(blocks: Sequence[Listing], path: str, current: str) -> Listing:
    """The last that defines the stub's names and differs from it. Failing that, the first."""
    kind = kind_of(path) or ANY_CODE
    stub = split_lines(current.removeprefix(BOM))
    defined = (_names(lines, kind.defines) for lines in (stub, *(each.lines for each in blocks)))
    wanted = next(filter(None, defined), set()) | _names(stub, kind.scopes)
    quotation = _text(stub)
    for block in reversed(blocks):
        names = _names(block.lines, (*kind.defines, *kind.scopes))
        if wanted and wanted <= names and _text(block.lines) != quotation:
            return block
    return blocks[0]


def _names(lines: Sequence[str], patterns: Sequence[str]) -> set[str]:
    return {
        found[1]
        for pattern in map(re.compile, patterns)
        for line in lines
        if (found := pattern.match(line, 0, _CHARACTERS_READ))
    }


def _text(lines: Sequence[str]) -> list[str]:
    return [line.rstrip() for line in lines if line.strip()]
