"""Makes a failure's message say what the test did, and keeps its stack trace short.

The statements come from the host's copy of the tests, so they need not be in the sandbox.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from ast_grep_py import SgNode, SgRoot

from evaluator.verdict import Case, CaseOutcome

_GRAMMARS = {
    suffix: grammar
    for grammar, suffixes in {
        "cpp": ".cpp .cc .cxx .h .hpp",
        "go": ".go",
        "java": ".java",
        "javascript": ".js .cjs .mjs .jsx",
        "php": ".php",
        "python": ".py",
        "rust": ".rs",
        "tsx": ".tsx",
        "typescript": ".ts .cts .mts",
    }.items()
    for suffix in suffixes.split()
}
# The kinds of node whose children are statements.
_BLOCKS = {
    *("block", "statement_block", "statement_list", "compound_statement", "class_body"),
    *("declaration_list", "module", "program", "source_file", "translation_unit"),
}
_CONDITIONS = {"if_statement", "if_expression"}
# path:12, path(12), "path", line 12 and path on line 12
_PLACE = re.compile(r'(?<![\w./@+-])([\w./@+-]+\.\w+)(?::|\(|", line | on line )(\d{1,7})\b')
_MOST_PLACES = 2
_MOST_LINES = 24
_MOST_CHARACTERS = 700
_LONGEST_CYCLE = 12


def with_statements(cases: Iterable[Case], sources: Mapping[str, str]) -> tuple[Case, ...]:
    """Applies `fold_repeats` and `add_statements` to the message of each failed case."""
    return tuple(
        replace(case, message=add_statements(fold_repeats(case.message), sources))
        if case.outcome is CaseOutcome.FAILED
        else case
        for case in cases
    )


def add_statements(message: str, sources: Mapping[str, str]) -> str:
    """Appends the statements at the first places in `sources` (path -> text) that the message
    names. A place may have more folders than the path, as an absolute one has, or fewer."""
    quotes: list[str] = []
    for path, line in islice(_places(message, sources), 4 * _MOST_PLACES):
        text = quote(path, sources[path], line)
        # The statement around one that is quoted already adds little.
        if text and not any(_code(earlier) in _code(text) for earlier in quotes):
            quotes.append(text)
    return "\n\n".join(filter(None, [message.rstrip(), *quotes[:_MOST_PLACES]]))


@lru_cache(256)
def quote(path: str, source: str, line: int) -> str:
    """`path:line:` and, below it, the whole statement at that line. Empty if there is none."""
    lines = source.split("\n")
    if not 0 < line <= len(lines) or not lines[line - 1].strip():
        return ""
    row = line - 1
    first, last = _statement_rows(path, source, row, len(re.split(r"\S", lines[row])[0]))
    start = first if row - first < _MOST_LINES else row - _MOST_LINES // 2
    end = min(last + 1, start + _MOST_LINES)
    shown = (each.rstrip().expandtabs(4) for each in lines[start:end] if each.strip())
    text = textwrap.indent(textwrap.dedent("\n".join(shown)), "    ")
    if len(text) > _MOST_CHARACTERS:
        half = _MOST_CHARACTERS // 2
        text = f"{text[:half]} … {text[-half:]}"
    return f"{path}:{start + 1}:\n{text}" + ("\n    …" if end <= last else "")


def fold_repeats(text: str) -> str:
    """Keeps one of each run of repeated lines or groups of lines, as recursion prints them."""
    lines, kept, at = text.split("\n"), [], 0
    while at < len(lines):
        size, times = _cycle(lines, at)
        kept += lines[at : at + size]
        if times > 1:
            what = "line above repeats" if size == 1 else f"{size} lines above repeat"
            # How often depends on the size of the stack, which differs from run to run.
            kept.append(f"  [the {what} {'many' if times > 20 else times - 1} more times]")
        at += size * times
    return "\n".join(kept)


def _code(quoted: str) -> str:
    return " ".join(quoted.partition("\n")[2].split())


def _cycle(lines: list[str], at: int) -> tuple[int, int]:
    """The size of the group that repeats from this line on, and how often it stands there."""
    for size in range(1, _LONGEST_CYCLE + 1):
        if at + 3 * size > len(lines) or lines[at] != lines[at + size]:
            continue
        group, times = lines[at : at + size], 1
        while lines[at + times * size : at + (times + 1) * size] == group:
            times += 1
        # The rows of an expected value may repeat too, and those must stay.
        if times > 2 and any(map(_PLACE.search, group)):
            return size, times
        if times > 2:
            return size * times, 1
    return 1, 1


def _places(message: str, paths: Iterable[str]) -> Iterator[tuple[str, int]]:
    for found in _PLACE.finditer(message):
        named = "/" + found[1].removeprefix("./")
        longer = [path for path in paths if named.endswith(f"/{path}")]
        shorter = [path for path in paths if path.endswith(named)]
        if longer or len(shorter) == 1:
            yield max(longer or shorter, key=len), int(found[2])


def _statement_rows(path: str, source: str, row: int, column: int) -> tuple[int, int]:
    """A statement that only reports a failure is shown with the short `if` around it."""
    grammar = _GRAMMARS.get(PurePosixPath(path).suffix)
    if not grammar:
        return row, row
    statement, rows, parent = None, (row, row), SgRoot(source, grammar).root()
    around: list[SgNode] = []
    while node := _child_at(parent, row, column):
        if parent.kind() in _BLOCKS and node.is_named() and node.kind() not in _BLOCKS:
            statement = node
        around.append(parent := node)
    if statement:
        conditions = [node for node in around if node.kind() in _CONDITIONS]
        short = [node for node in conditions if _rows(node)[1] - _rows(node)[0] < _MOST_LINES // 3]
        rows = _rows(short[-1] if short else statement)
    return min(rows[0], row), max(rows[1], row)


def _child_at(parent: SgNode, row: int, column: int) -> SgNode | None:
    for child in parent.children():
        span = child.range()
        if (span.start.line, span.start.column) <= (row, column) < (span.end.line, span.end.column):
            return child
    return None


def _rows(node: SgNode) -> tuple[int, int]:
    span = node.range()
    return span.start.line, span.end.line - (span.end.column == 0)
