"""Makes a failure's message say what the test did, and keeps its stack trace short.

The statements come from the host's copy of the tests, so they need not be in the sandbox.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from ast_grep_py import SgNode

from evaluator.exercise import Exercise
from evaluator.languages import LANGUAGES, grammar_of
from evaluator.runners.runner import Report
from evaluator.runners.traces import PLACE, fold_repeats
from evaluator.text import without_bom
from evaluator.verdict import CaseOutcome

_MOST_PLACES = 2
_MOST_LINES = 24
_MOST_CHARACTERS = 700


def with_excerpts(report: Report, exercise: Exercise) -> Report:
    """Quotes the tests in each failure's message, or in the output of a run that gave none."""
    crashed = bool(report.exit_code and not report.cases)
    if not (crashed or any(case.outcome is CaseOutcome.FAILED for case in report.cases)):
        return report
    suffixes = tuple(suffix for each in LANGUAGES.values() for suffix in each.suffixes)
    sources = {
        path: without_bom(exercise.tests[path].decode(errors="replace"))
        for path in exercise.tests
        if path.endswith(suffixes) or grammar_of(path)
    } | dict(report.sources)
    if crashed:
        return replace(report, output=add_statements(fold_repeats(report.output), sources))
    cases = (
        replace(case, message=add_statements(fold_repeats(case.message), sources))
        if case.outcome is CaseOutcome.FAILED
        else case
        for case in report.cases
    )
    return replace(report, cases=tuple(cases))


def add_statements(message: str, sources: Mapping[str, str]) -> str:
    """Appends the statements at the first places in `sources` (path -> text) that the message
    names. A place may have more folders than the path, as an absolute one has, or fewer."""
    quotes: list[str] = []
    for path, line in islice(_places(message, sources), 4 * _MOST_PLACES):
        text = _quote(path, sources[path], line)
        # The statement around one that is quoted already adds little.
        if text and not any(_code(earlier) in _code(text) for earlier in quotes):
            quotes.append(text)
    return "\n\n".join(filter(None, [message.rstrip(), *quotes[:_MOST_PLACES]]))


@lru_cache(256)
def _quote(path: str, source: str, line: int) -> str:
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


def _code(quoted: str) -> str:
    return " ".join(quoted.partition("\n")[2].split())


def _places(message: str, paths: Iterable[str]) -> Iterator[tuple[str, int]]:
    for found in PLACE.finditer(message):
        named = "/" + found[1].removeprefix("./")
        longer = [path for path in paths if named.endswith(f"/{path}")]
        shorter = [path for path in paths if path.endswith(named)]
        if longer or len(shorter) == 1:
            yield max(longer or shorter, key=len), int(found[2])


def _statement_rows(path: str, source: str, row: int, column: int) -> tuple[int, int]:
    """A statement that only reports a failure is shown with the short `if` around it."""
    if not (grammar := grammar_of(path)):
        return row, row
    statement, rows, parent = None, (row, row), grammar.parse(path, source)
    while node := _child_at(parent, row, column):
        if parent.kind() in grammar.blocks and node.is_named():
            statement = statement if node.kind() in grammar.blocks else node
        parent = node
    if statement:
        branches = (_rows(n) for n in statement.ancestors() if n.kind() in grammar.branches)
        short = ((first, last) for first, last in branches if last - first < _MOST_LINES // 3)
        rows = _rows(statement)
        rows = rows if statement.kind() in grammar.branches else next(short, rows)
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
