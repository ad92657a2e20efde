"""The single faults that can be planted in a source file. Pure."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from ast_grep_py import SgNode

from evaluator.mining.grammar import descendants, parse
from evaluator.runners.grammar import Grammar


def _both_ways(pairs: dict[str, str]) -> dict[str, str]:
    return pairs | {second: first for first, second in pairs.items()}


_OPERATORS = {
    "condition": _both_ways(
        {"==": "!=", "===": "!==", "&&": "||", "and": "or", "is": "is not", "in": "not in"}
        | {"<": ">=", ">": "<="}
    ),
    "boundary": _both_ways({"<": "<=", ">": ">="}),
    "operand": _both_ways({"+": "-", "+=": "-="}) | {"*": "+"},
}
_ORDER_MATTERS = {"-", "/", "//", "<<", ">>", "+"}
_CALLS_OR_ASSIGNS = re.compile(
    r"(?!assert|debug_assert|(super|if|match|for|while|loop)\b)[\w$*].*(\(|=|\+\+|--)"
)


@dataclass(frozen=True)
class Mutation:
    kind: str
    """`condition`, `boundary`, `operand` or `statement`."""
    source: str
    start: int
    end: int
    replacement: str
    identity: tuple[object, ...]
    """The same for the same fault, when other lines of the file have changed."""

    @property
    def text(self) -> str:
        return self.source[: self.start] + self.replacement + self.source[self.end :]

    @property
    def line(self) -> int:
        return self.source.count("\n", 0, self.start) + 1


def mutations(path: str, text: str, seed: int) -> list[Mutation]:
    """Shuffled, with the kinds taking turns."""
    if not (parsed := parse(path, text)):
        return []
    by_kind: defaultdict[str, list[Mutation]] = defaultdict(list)
    seen: Counter[tuple[object, ...]] = Counter()
    for kind, start, end, replacement in dict.fromkeys(_faults(*parsed, text)):
        line_start = text.rfind("\n", 0, start) + 1
        fault = (text[line_start:end], start - line_start, replacement)
        seen[fault] += 1
        by_kind[kind].append(Mutation(kind, text, start, end, replacement, (*fault, seen[fault])))
    chance = random.Random(f"{seed} {path}")
    groups = list(by_kind.values())
    for group in groups:
        chance.shuffle(group)
    chance.shuffle(groups)
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))


def _faults(grammar: Grammar, root: SgNode, text: str) -> Iterator[tuple[str, int, int, str]]:
    kinds = (*grammar.binary, *grammar.branches, *grammar.statements, *grammar.integers)
    for node in descendants(root, kinds):
        around = {each.kind() for each in node.ancestors()}
        if around.isdisjoint(grammar.functions) or not around.isdisjoint(grammar.never):
            continue
        kind = node.kind()
        if kind in grammar.binary:
            yield from _of_operator(node, grammar, text)
        if kind in grammar.branches and (condition := node.field("condition")):
            yield from _of_condition(condition, grammar)
        if kind in grammar.integers and re.fullmatch(r"0|[1-9]\d{0,8}", digits := node.text()):
            yield "boundary", *_span(node), "0" if digits == "1" else str(int(digits) + 1)
        if kind in grammar.statements:
            yield from _of_statement(node, text)


def _of_operator(node: SgNode, grammar: Grammar, text: str) -> Iterator[tuple[str, int, int, str]]:
    operands = [child for child in node.children() if child.is_named()]
    if len(operands) != 2:
        return
    left, right = operands
    start, end = _span(left)[1], _span(right)[0]
    between = text[start:end]
    operator = between.strip()
    # Subtracting from text would be a plain error, and no subtle fault.
    joins_text = any(operand.kind() in grammar.strings for operand in operands)
    for kind, swaps in _OPERATORS.items():
        if operator in swaps and not (kind == "operand" and joins_text):
            yield kind, start, end, between.replace(operator, swaps[operator])
    is_flat = all(operand.kind() not in grammar.binary for operand in operands)
    if operator in _ORDER_MATTERS and is_flat and (operator != "+" or joins_text):
        yield "operand", *_span(node), right.text() + between + left.text()


def _of_condition(node: SgNode, grammar: Grammar) -> Iterator[tuple[str, int, int, str]]:
    """A comparison is reversed through its operator, which leaves no telltale brackets."""
    if node.kind() in ("parenthesized_expression", "condition_clause"):
        node = next(child for child in node.children() if child.is_named())
    source = node.text()
    if node.kind() in grammar.binary or not re.fullmatch(r"[^=\n]+", source):
        return
    plain = source.removeprefix(grammar.negation)
    yield "condition", *_span(node), grammar.negation + source if plain == source else plain


def _of_statement(node: SgNode, text: str) -> Iterator[tuple[str, int, int, str]]:
    """Dropped with its lines, if it has them to itself and its block keeps another statement."""
    start, end = _span(node)
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1
    siblings = (*node.prev_all(), *node.next_all())
    if (
        line_end
        and not (text[line_start:start] + text[end:line_end]).strip()
        and _CALLS_OR_ASSIGNS.match(node.text())
        and node.text().count("\n") < 3
        and any(each.is_named() and "comment" not in each.kind() for each in siblings)
    ):
        yield "statement", line_start, line_end, ""


def _span(node: SgNode) -> tuple[int, int]:
    return node.range().start.index, node.range().end.index
