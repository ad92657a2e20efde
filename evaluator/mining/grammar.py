"""Parses a source file with its language's grammar."""

from collections.abc import Iterable

from ast_grep_py import SgNode

from evaluator.languages import grammar_of
from evaluator.runners.grammar import Grammar


def parse(path: str, text: str) -> tuple[Grammar, SgNode] | None:
    grammar = grammar_of(path)
    return (grammar, grammar.parse(path, text)) if grammar else None


def descendants(node: SgNode, kinds: Iterable[str]) -> list[SgNode]:
    """A search by rule would refuse the kinds that only a dialect has, such as TypeScript's."""
    wanted, found, waiting = set(kinds), [], [node]
    while waiting:
        node = waiting.pop()
        if node.is_named():
            if node.kind() in wanted:
                found.append(node)
            waiting += reversed(node.children())
    return found
