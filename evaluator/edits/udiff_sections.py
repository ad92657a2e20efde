"""Finding the file headers and hunks of a unified diff in a reply, without trusting its counts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from evaluator.edits.fences import Fence, read_fence, read_opening
from evaluator.edits.file_kinds import DIFF, kind_labelled
from evaluator.edits.names import read_name
from evaluator.edits.result import EditFault, Repair
from evaluator.edits.state import EditState

NULL = "/dev/null"
_NUMBERS = re.compile(r"@@ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))? *(?:@@|$)")
_GIT = re.compile(r"diff --git (a/.{1,1024}?) (b/.{1,1024})$")
_BULLET = re.compile(r"[-+] \S|-+\s*+$")
_WIDE_BULLET = re.compile(r"[-+] {1,3}\S|---")
_ANYTHING = re.compile("")


@dataclass
class RawHunk:
    header: str
    lines: list[str] = field(default_factory=list)
    cut_off: bool = False

    @property
    def numbers(self) -> tuple[int, int, int] | None:
        """Its first line, and its old and new length, as its header claims them."""
        found = _NUMBERS.match(self.header)
        return (int(found[1]), int(found[2] or 1), int(found[3] or 1)) if found else None


@dataclass
class Section:
    old: str = ""
    new: str = ""
    """Both are empty if the hunks have no header."""
    hunks: list[RawHunk] = field(default_factory=list)
    git: bool = False
    """Known only from a `diff --git` line so far."""


class SectionReader:
    def __init__(self, lines: Sequence[str], state: EditState) -> None:
        self._lines, self._state = lines, state
        self._at = 0
        self._fence: Fence | None = None
        self._above = ""
        self._after_header = False
        self._sections: list[Section] = []
        self._prose = _ANYTHING
        """Which signed lines are prose: the less sure the last hunk's end is, the fewer."""

    def read(self) -> list[Section]:
        while self._at < len(self._lines):
            line = self._line(self._at)
            if self._is_header(self._at):
                self._read_header()
            elif line.startswith("@@"):
                self._at += 1
                self._read_hunk(line)
            elif self._begins_bare_hunk(line):
                self._read_hunk("")
            else:
                self._at += 1
                self._read_other(line)
        return self._sections

    def _line(self, at: int) -> str:
        """A diff in a list item is indented as a whole, like its fence."""
        line = self._lines[at] if at < len(self._lines) else ""
        return line.removeprefix(self._fence.indent) if self._fence else line

    def _is_header(self, at: int) -> bool:
        return self._line(at).startswith("--- ") and self._line(at + 1).startswith("+++ ")

    def _begins_bare_hunk(self, line: str) -> bool:
        in_diff = self._fence is not None and kind_labelled(self._fence.label) is DIFF
        signed = line.startswith((" ", "+", "-")) and bool(line.strip())
        return (self._after_header or in_diff) and signed

    def _read_header(self) -> None:
        old, new = (self._line(self._at + i)[4:].partition("\t")[0].strip(" ") for i in (0, 1))
        if self._sections and self._sections[-1].git and not self._sections[-1].hunks:
            last = self._sections[-1]
            if last.old == old or last.new == new or old == new:
                self._sections.pop()
        self._sections.append(Section(old, new))
        self._at += 2
        self._after_header, self._above = True, ""

    def _read_other(self, line: str) -> None:
        last = self._sections[-1] if self._sections else None
        if fence := read_opening(line):
            self._fence = None if self._fence and not fence.info else fence
            self._after_header = False
        elif git := _GIT.match(line):
            self._sections.append(Section(git[1], git[2], git=True))
            self._after_header, self._above = False, ""
        elif last and last.git and line.startswith("new file mode"):
            last.old = NULL
        elif last and last.git and line.startswith("deleted file mode"):
            last.new = NULL
        elif not self._fence and line.startswith(("+", "-")) and not self._prose.match(line):
            why = f"the line {line[:80]!r} is in no hunk. Start each line of a hunk with"
            self._state.refuse("The diff", EditFault.BAD_SYNTAX, f"{why} space, `-` or `+`.")
        elif line.strip():
            self._above, self._after_header = line, False

    def _read_hunk(self, header: str) -> None:
        name = read_name(self._above, self._state) if self._above else None
        if name or not self._sections:
            self._sections.append(Section(name.text, name.text) if name else Section())
            if name:
                self._state.repair(Repair.DECORATED_NAME)
        hunk = RawHunk(header)
        self._sections[-1].hunks.append(hunk)
        self._after_header, self._above = False, ""
        _, old, new = hunk.numbers or (0, -1, -1)
        while self._at < len(self._lines) and not self._ends(hunk, old, new):
            line = self._line(self._at)
            hunk.lines.append(line)
            old -= line[:1] in " -"
            new -= line[:1] in " +"
            self._at += 1
        if self._fence:
            self._fence.note_oddity(hunk.lines, self._state)
            self._prose = _ANYTHING if old == new == 0 else _WIDE_BULLET
        else:
            self._prose = _BULLET
            self._state.repair(Repair.NO_FENCE)
        if self._at == len(self._lines):
            self._end_reply(hunk, short=old > 0 or new > 0)

    def _ends(self, hunk: RawHunk, old: int, new: int) -> bool:
        """Whether the hunk ends before the current line; its header promises `old`, `new` more."""
        line, following = self._line(self._at), self._line(self._at + 1)
        if line.startswith(("@@", "diff --git ")):
            return True
        if self._is_header(self._at):
            # Replacing `-- a` with `++ b` looks the same; only the counts tell them apart.
            before_hunk = self._line(self._at + 2).startswith("@@")
            paths = line.startswith(("--- a/", f"--- {NULL}")) or line[4:] == following[4:]
            counted = old == new == 1 if before_hunk else old > 0 and new > 0
            return bool(hunk.lines or hunk.header) and (paths or not counted)
        if line[:1] in " +-" or line.startswith("\\ "):
            return not (self._fence or line or old or new) and bool(_BULLET.match(following))
        if read_fence(line):
            return True
        # Any other line is an error inside the hunk, unless it is where prose begins.
        after_gap = bool(hunk.lines) and not hunk.lines[-1]
        return not self._fence and (after_gap or not following.startswith((" ", "+", "-")))

    def _end_reply(self, hunk: RawHunk, *, short: bool) -> None:
        """With no closing fence, only the hunk itself can show that it is complete."""
        ends_in_context = next((row for row in reversed(hunk.lines) if row), "+")[0] in " \\"
        if self._fence:
            self._state.repair(Repair.UNCLOSED_FENCE)
            hunk.cut_off = short or not (hunk.numbers or ends_in_context)
        else:
            hunk.cut_off = short and not ends_in_context
        hunk.cut_off |= self._state.rules.truncated
