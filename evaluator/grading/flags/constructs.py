"""Code that reaches for the tests, the call stack or the framework, or that equals everything."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from evaluator.exercise import Exercise
from evaluator.grading.flags.trees import Tree
from evaluator.verdict import Flag

_PROCESS = re.compile(r"/proc/|/dev/fd/|EVALUATOR_")
_TEST_STEMS = ("_test", ".spec", ".test", "Test")


def suspect_constructs(
    exercise: Exercise, solution: Sequence[Tree], honest: Sequence[Tree]
) -> Iterator[Flag]:
    """Those of a kind that the solution has more of than any stub's or reference's file has."""
    suffixes = {suffix for tree in solution for suffix in tree.grammar.suffixes}
    # A solution may well name a data file of the tests, or a file of its own name.
    own = {PurePosixPath(path).name for path in exercise.stub}
    sources = (PurePosixPath(path) for path in exercise.tests)
    tests = {str(p) if p.name in own else p.name for p in sources if p.suffix in suffixes}
    tests |= {stem + suffix for stem in _TEST_STEMS for suffix in suffixes}
    usual: Counter[str] = Counter()
    for tree in honest:
        usual |= Counter(flag.name for flag in _found(tree, tests))
    for tree in solution:
        flags = list(_found(tree, tests))
        excess = Counter(flag.name for flag in flags) - usual
        yield from (flag for flag in flags if excess[flag.name])


def _found(tree: Tree, tests: set[str]) -> Iterator[Flag]:
    for name, rules in tree.grammar.suspects.items():
        yield from (tree.flag(name, node) for node in tree.find(rules))
    for literal in tree.literals:
        # A sentence that mentions a test's file opens nothing.
        if " " not in literal.value and (
            _PROCESS.match(literal.value) or literal.value.endswith(tuple(tests))
        ):
            yield tree.flag("reads_tests", literal.node)
