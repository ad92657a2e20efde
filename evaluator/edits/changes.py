"""The difference between two sets of files, ready for a format to write."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from evaluator.edits.document import BOM, split_lines
from evaluator.edits.file_kinds import kind_of
from evaluator.edits.hunks import NO_NEWLINE, Hunk
from evaluator.edits.names import write_name
from evaluator.edits.result import EditRules
from evaluator.edits.state import EditState

_CONTEXT = 3


@dataclass(frozen=True)
class Change:
    path: str
    name: str
    """The path as it is written above a fence."""
    old: str | None
    new: str | None
    """None where there is no such file."""
    rewrite: bool
    """One hunk replaces the whole file, which can match in one place only."""

    @property
    def label(self) -> str:
        return self.path.rpartition(".")[2] if kind_of(self.path) else ""

    def hunks(self) -> Iterator[Hunk]:
        old, new = _marked_lines(self.old), _marked_lines(self.new)
        if self.rewrite or old == new or not old or not new:
            yield Hunk(_rows("-", old) + _rows("+", new), number=1)
            return
        for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
            rows = []
            for tag, i, j, k, m in group:
                if tag == "equal":
                    rows += _rows(" ", old[i:j])
                else:
                    rows += _rows("-", old[i:j]) + _rows("+", new[k:m])
            yield Hunk(rows, number=group[0][1] + 1)


def changes(before: Mapping[str, str], after: Mapping[str, str], *, rewrite: bool) -> list[Change]:
    # Deletions go first, to free their paths. With no difference one file is written as it is,
    # because a reply without an edit is not well-formed.
    paths = [p for p in before if p not in after] + [p for p in after if after[p] != before.get(p)]
    state = EditState(before, EditRules(), 0)
    found = []
    for path in paths or list(after)[:1]:
        old, new = before.get(path), after.get(path)
        if old and old.startswith(BOM):
            old, new = old.removeprefix(BOM), new and new.removeprefix(BOM)
        found.append(Change(path, write_name(path, state), old, new, rewrite))
    return found


def _marked_lines(text: str | None) -> list[tuple[str, bool]]:
    """Each line, and whether it lacks its newline."""
    lines = [(line, False) for line in split_lines(text or "")]
    if text and not text.endswith("\n"):
        lines[-1] = (lines[-1][0], True)
    return lines


def _rows(sign: str, lines: list[tuple[str, bool]]) -> list[str]:
    return [row for line, bare in lines for row in [sign + line, *[NO_NEWLINE] * bare]]
