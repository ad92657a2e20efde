"""A file as lines, which keeps the bytes that an edit doesn't touch."""

import re
import sys
from collections.abc import Iterator, Sequence

from evaluator.edits.result import EditFault, Refusal
from evaluator.text import without_surrogates

BOM = "\ufeff"
BLANKS = " \t\r"


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, breaks at LF and CRLF only."""
    lines = text.replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def usual_newline(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def require_unicode(lines: Sequence[str]) -> None:
    if any(without_surrogates(line) != line for line in lines):
        raise Refusal(EditFault.BAD_SYNTAX, "it holds a lone surrogate, which is not valid text.")


class Document:
    def __init__(self, text: str = "") -> None:
        self.bom = BOM if text.startswith(BOM) else ""
        text = text.removeprefix(BOM)
        self.newline = usual_newline(text)
        self.final_newline = not text or text.endswith("\n")
        self.lines = split_lines(text)
        self._ends = re.findall(r"\r?\n", text) + [self.newline] * (not self.final_newline)
        self.numbers = list(range(1, len(self.lines) + 1))
        """Each line's number before the reply; 0 for a line that the reply wrote."""
        self.original = tuple(self.lines)
        self.authors = [""] * len(self.lines)
        """The edit that wrote each line, if any did."""
        self.removers: dict[int, str] = {}
        """By its number, the edit that removed a line of the original."""
        self.editors: dict[str, None] = {}
        self._alphabet: dict[str, str] = {}
        self._outline = self._spell(self.lines)

    def text(self) -> str:
        ends = self._ends if self.final_newline else [*self._ends[:-1], ""]
        return self.bom + "".join(map(str.__add__, self.lines, ends))

    def candidates(self, lines: Sequence[str]) -> Iterator[int]:
        """Every index at which these lines may stand, if the space around each is ignored."""
        word = self._spell(lines)
        at = self._outline.find(word)
        while at >= 0:
            yield at
            at = self._outline.find(word, at + 1)

    def splice(self, start: int, stop: int, parts: Sequence[str | int], author: str) -> None:
        """Replaces a range with new lines and, given by their index, lines that stay."""
        lines = [self.lines[p] if isinstance(p, int) else p for p in parts]
        if start == 0 and lines and self.bom:
            lines[0] = lines[0].removeprefix(BOM)
        self._ends[start:stop] = [
            self._ends[p] if isinstance(p, int) else self.newline for p in parts
        ]
        removed = set(range(start, stop)).difference(parts)
        self.removers.update((self.numbers[index], author) for index in removed)
        self.editors[author] = None
        self.authors[start:stop] = [
            self.authors[p] if isinstance(p, int) else author for p in parts
        ]
        self.numbers[start:stop] = [self.numbers[p] if isinstance(p, int) else 0 for p in parts]
        self.lines[start:stop] = lines
        self._outline = self._outline[:start] + self._spell(lines) + self._outline[stop:]
        if not self.lines:
            self.final_newline = True

    def _spell(self, lines: Sequence[str]) -> str:
        """One character for each distinct line, so that `str.find` does the searching."""
        alphabet = self._alphabet
        return "".join(
            alphabet.setdefault(line.strip(BLANKS), chr(len(alphabet) % sys.maxunicode))
            for line in lines
        )
