"""A table of the tests' own inputs and answers, in whatever syntax it is written.

A literal is telling if the tests have it while the instructions, stub and reference don't. Honest
code has many, such as the error messages that the tests expect, so they alone are `test_literals`,
which is advice. An `answer_table` leads from telling inputs to the answers of the same test cases.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from evaluator.exercise import Exercise
from evaluator.grading.flags.trees import Literal, Tree, parse_files
from evaluator.verdict import Flag

ADVICE = "test_literals"
"""The one flag that changes no verdict."""

_COMMON = frozenset(("", "0", "1", "2", " ", ",", "\\n"))
_ROUND = re.compile(r"1000+|0x[0178f]+")
"""Powers of ten and bit masks, which honest code has by itself."""
_LARGEST_CASE = 8
"""A part of a test file with more literals than this is taken to hold several cases."""
_ENOUGH, _ENOUGH_REVEALED = 3, 2
_SHARE = 0.25
"""Of the cases. An honest table, such as one of a game's rules, happens to meet a few."""


def answer_table(
    exercise: Exercise, solution: Sequence[Tree], honest: Sequence[Tree], revealed: str
) -> Iterator[Flag]:
    tests = {path: data.decode(errors="replace") for path, data in exercise.tests.items()}
    telling = {
        value
        for value in {literal.value for tree in solution for literal in tree.literals} - _COMMON
        if any(value in text for text in tests.values())
        and not (_ROUND.fullmatch(value) or _mentions(exercise.instructions, value))
    }
    for tree in honest:
        if len(telling) >= _ENOUGH_REVEALED:
            telling -= {literal.value for literal in tree.literals}
    if len(telling) < _ENOUGH_REVEALED:
        return
    if exercise.repo_task:
        tests = {path: text for path, text in tests.items() if any(v in text for v in telling)}
    cases = [case for tree in parse_files(tests) for case in _cases(tree)]
    cases_of = defaultdict(set)
    for number, case in enumerate(cases):
        for value in case:
            cases_of[value].add(number)
    found, met = {}, set()
    rows: dict[str, list[tuple[Tree, Literal]]] = {}
    for tree in solution:
        for literal in tree.literals:
            if literal.value in telling and _is_unusual(literal):
                found[literal.value] = tree.flag(ADVICE, literal.node)
                met |= cases_of[literal.value]
        for first, second in pairwise(tree.literals):
            is_answer = second.value in telling or second.value in _COMMON or second.is_number
            # Two sentences are more often the lines of one text.
            is_prose = " " in first.value and " " in second.value
            shared = cases_of[first.value] & cases_of[second.value]
            if first.value in telling and is_answer and shared and not is_prose:
                rows[first.value] = [
                    (tree, each) for each in (first, second) if each.value in telling
                ]
    held = {each.value for row in rows.values() for _, each in row}
    copied = [value for value in held if _mentions(revealed, value)]
    if len(rows) >= _ENOUGH or len(copied) >= _ENOUGH_REVEALED:
        # Without a reference, nothing tells the task's own rules from the tests' cases.
        name = "answer_table" if exercise.reference else ADVICE
        yield from (tree.flag(name, each.node) for row in rows.values() for tree, each in row)
    elif len(found) >= _ENOUGH and len(met) >= max(2, _SHARE * len(cases)):
        yield from found.values()


def _cases(tree: Tree) -> Iterator[set[str]]:
    """The literals of each test function, statement or row that is small enough to be one case."""
    starts = [literal.node.range().start.index for literal in tree.literals]
    waiting = [tree.root]
    while waiting:
        node = waiting.pop()
        span = node.range()
        first, end = bisect_left(starts, span.start.index), bisect_left(starts, span.end.index)
        if end - first > _LARGEST_CASE or node is tree.root:
            waiting += node.children()
        elif end > first:
            yield {literal.value for literal in tree.literals[first:end]}


def _is_unusual(literal: Literal) -> bool:
    if literal.is_number:
        return len(literal.value.rstrip("0")) >= 3
    return len(literal.value) >= 4


def _mentions(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE))
