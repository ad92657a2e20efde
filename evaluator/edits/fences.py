"""Markdown code fences."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from evaluator.edits.names import Name, read_name
from evaluator.edits.paths import capped
from evaluator.edits.result import Repair
from evaluator.edits.state import EditState

_FENCE = re.compile(r"([ \t]*+)(`{3,}+|~{3,}+)([^`]*+)")
_AFTER_PROSE = re.compile(r"([^`]++(?>(?:`[^`]++`[^`]*+)*))(`{3,}+)([\w+]{1,20}+) *+")
_PLAIN = "```"


@dataclass(frozen=True)
class Fence:
    indent: str
    mark: str
    info: str
    prose: str = ""
    """What stands before it on its line."""

    @cached_property
    def label(self) -> str:
        return re.split(r"[\s:,{]", self.info, maxsplit=1)[0].lower()

    def rivals(self, opening: "Fence") -> bool:
        """Whether Markdown would end the block here, if this fence had no label."""
        return self.mark.startswith(opening.mark) and len(self.indent.expandtabs(4)) < 4 + len(
            opening.indent.expandtabs(4)
        )

    def name(self, state: EditState) -> Name | None:
        """As in `python:src/a.py` or `python title="a.py"`."""
        last = re.split(r"[\s:=]", self.info)[-1]
        name = read_name(last.strip("\"'{}"), state) if last else None
        return name and Name(name.text, decorated=True)

    def note_oddity(self, content: Iterable[str], state: EditState) -> None:
        """A longer fence is no slip when the content needs one, or the prompt had to use one."""
        shown = state.has_fences and self.mark[0] == "`"
        if self.prose or not (self.mark == _PLAIN or shown or self.mark == fence_for(content)):
            state.repair(Repair.ODD_FENCE)


def read_fence(line: str) -> Fence | None:
    found = _FENCE.fullmatch(line)
    return Fence(capped(found[1]), found[2], capped(found[3].strip())) if found else None


def read_opening(line: str) -> Fence | None:
    """Also finds a labelled fence at the end of a sentence."""
    if fence := read_fence(line):
        return fence
    found = _AFTER_PROSE.fullmatch(line)
    return Fence("", found[2], found[3], prose=found[1]) if found else None


class FenceTracker:
    """Follows a reply line by line. A labelled fence inside a block opens a nested one."""

    def __init__(self) -> None:
        self.opening: Fence | None = None
        self.depth = 0

    def feed(self, line: str) -> bool:
        """Whether this line opened or closed the outermost block."""
        if self.opening is None:
            self.opening = read_opening(line)
            return self.opening is not None
        fence = read_fence(line)
        if fence is None or not fence.rivals(self.opening):
            return False
        if fence.info or self.depth:
            self.depth += 1 if fence.info else -1
            return False
        self.opening = None
        return True


def fence_for(content: Iterable[str]) -> str:
    """The shortest fence that no line of the content can close."""
    marks = [f.mark for f in map(read_fence, content) if f and f.mark[0] == "`"]
    return max(marks, key=len) + "`" if marks else _PLAIN


def fenced(content: Sequence[str], label: str = "") -> list[str]:
    mark = fence_for(content)
    return [mark + label, *content, mark]
