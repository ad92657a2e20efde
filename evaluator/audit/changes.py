"""The parts of a reference's change that could alter what the code does. Pure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ast_grep_py import SgNode

from evaluator.exercise import Files
from evaluator.mining.faults import is_inert
from evaluator.mining.grammar import parse
from evaluator.runners.grammar import Grammar

_NOT_RUN = re.compile(r".*\.(md|rst|txt|pyi|d\.[cm]?ts)", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(#|//|--\s|;|$)")
_PUNCTUATION = frozenset([*",;:(){}?", "->"])
_DEFINES = ("def", "fn", "func", "function")
_DECLARES = ("var", "let", "const", "mut")
_ACTS = frozenset(["if", "for", "while", "return", "raise", "throw"])
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[-+#\d.]*[a-zA-Z]")
_QUOTES = re.compile(r"""^\w*#*("{3}|'{3}|["'`])|("{3}|'{3}|["'`])#*$""")


@dataclass(frozen=True)
class Token:
    line: int
    """From 0."""
    text: str
    depth: int = 0
    """Of operators and compound statements, so that brackets and indentation need no tokens."""
    literal: bool = False
    scope: Counter[str] | None = None
    """The words of the function that it is in."""


@dataclass(frozen=True)
class Part:
    """Neighbouring lines that the reference changes."""

    path: str
    lines: range
    """In the reference's file, from 0."""
    reverted: str
    """That file without this part."""
    old: Sequence[Token]
    new: Sequence[Token]
    parsed: bool

    @property
    def in_function(self) -> bool:
        return any(token.scope is not None for token in (*self.old, *self.new))

    @property
    def deleted_function(self) -> str:
        """Its name, if this part only deletes from the start of a function outside any class."""
        deletes = len(self.old) > 1 and not (self.new or self.old[0].depth)
        return self.old[1].text if deletes and self.old[0].text in _DEFINES else ""

    def deletes_a_dead_value(self, every: Sequence["Part"]) -> bool:
        """Whether it only deletes an assignment, and these parts delete each use of its name."""
        words = [token.text for token in self.old if token.text not in _DECLARES]
        assigns = words[1:2] in (["="], [":="]) and _ACTS.isdisjoint(words)
        if self.new or not assigns or (scope := self.old[0].scope) is None:
            return False
        gone = (token for part in every for token in part.old if token.scope is scope)
        return scope[words[0]] <= sum(token.text == words[0] for token in gone)

    @property
    def adds_a_value(self) -> bool:
        """A refactoring has no use for a new number or text."""
        old, new = (
            [t.text for t in side if not t.text.isdecimal()] for side in (self.old, self.new)
        )
        renumbered = old == new and [t.text for t in self.old] != [t.text for t in self.new]
        return renumbered or bool(_values(self.new) - _values(self.old))


def parts_of(stub: Files, reference: Files) -> list[Part]:
    """Without those that change only comments, layout, types, imports or local names."""
    return [
        part
        for path, text in sorted(reference.items())
        if text != stub.get(path) and not _NOT_RUN.fullmatch(path)
        for part in _parts(path, stub.get(path, ""), text)
        if not _same_code(part.old, part.new)
    ]


def split_lines(text: str) -> list[str]:
    """As the parser counts them."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _parts(path: str, start: str, end: str) -> Iterator[Part]:
    before, after = split_lines(start), split_lines(end)
    (old, _), (new, parsed) = _tokens(path, start), _tokens(path, end)
    matcher = SequenceMatcher(None, before, after)
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag != "equal":
            yield Part(
                path,
                range(k, m),
                "".join([*after[:k], *before[i:j], *after[m:]]),
                [token for line in old[i:j] for token in line],
                [token for line in new[k:m] for token in line],
                parsed,
            )


def _tokens(path: str, text: str) -> tuple[list[list[Token]], bool]:
    """Of each line, and whether the file has a grammar."""
    lines = split_lines(text)
    if not (parsed := parse(path, text)):
        words = ([] if _COMMENT.match(line) else line.split() for line in lines)
        return [[Token(n, word) for word in line] for n, line in enumerate(words)], False
    found: list[list[Token]] = [[] for _ in range(len(lines) + 1)]
    for token in _leaves(*parsed):
        found[token.line].append(token)
    return found, True


def _leaves(grammar: Grammar, root: SgNode) -> Iterator[Token]:
    waiting: list[tuple[SgNode, int, Counter[str] | None]] = [(root, 0, None)]
    while waiting:
        node, depth, scope = waiting.pop()
        kind, line, children = node.kind(), node.range().start.line, node.children()
        if is_inert(node, grammar):
            continue
        if kind in (*grammar.strings, *grammar.patterns):
            for number, text in enumerate(_QUOTES.sub("", node.text()).split("\n"), line):
                yield Token(number, text, depth, True, scope)
        elif not children:
            if (text := node.text()) and text not in _PUNCTUATION:
                yield Token(line, text, depth, kind in grammar.numbers, scope)
        else:
            if kind in grammar.functions:
                scope = scope or Counter(re.findall(r"(?<![\w.])\w+\b(?!\()", node.text()))
            elif kind in (*grammar.binary, *grammar.branches) or (
                kind not in grammar.blocks and any(c.kind() in grammar.blocks for c in children)
            ):
                depth += 1
            waiting += ((child, depth, scope) for child in reversed(children))


def _same_code(old: Sequence[Token], new: Sequence[Token]) -> bool:
    return len(old) == len(new) and all(
        (a.depth, a.literal) == (b.depth, b.literal) and (a.text == b.text or _renamed(a, b))
        for a, b in zip(old, new, strict=True)
    )


def _renamed(old: Token, new: Token) -> bool:
    """Each name is used several times in its own version of a function, and never in the other."""
    if old.literal or old.scope is None or new.scope is None:
        return False
    return all(
        re.fullmatch("[a-z_]\\w*", one.text) and own[one.text] > 1 and not other[one.text]
        for one, own, other in ((old, old.scope, new.scope), (new, new.scope, old.scope))
    )


def _values(tokens: Sequence[Token]) -> set[str]:
    texts = (_PLACEHOLDER.sub(" ", token.text) for token in tokens if token.literal)
    return {word for text in texts for word in text.split()} - {"0", "1"}
