"""Parses source files, and finds their literals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from ast_grep_py import SgNode

from evaluator.languages import grammar_of
from evaluator.runners.grammar import Grammar
from evaluator.text import without_surrogates
from evaluator.verdict import Flag

LONGEST_LINE = 200
_ALTERNATIVE = re.compile(
    r"(?:\^|\\b)?(?:\(((?:[\w|]|\\\.)+)\)|((?:\w|\\\.)+))(?![?*{])"
    r"(?:\\.|\[[^\]\[\\]+\]|\([\w|]*\)|[^|()\[\\])*(?:\||$)"
)
"""One of a regular expression's, if it starts with a plain word or with a choice of some."""


@dataclass(frozen=True)
class Literal:
    value: str
    """Without quotes, sign or a type's suffix."""
    is_number: bool
    node: SgNode


@dataclass(frozen=True)
class Tree:
    path: str
    text: str
    grammar: Grammar

    @cached_property
    def root(self) -> SgNode:
        return self.grammar.parse(self.path, self.text)

    def find(self, rules: Sequence[Any]) -> list[SgNode]:
        # Compiling a rule's patterns costs more than searching a short file.
        rules = [each for each in rules if _may_match(each, self.text)]
        rule: Any = {"any": rules}
        if own_tests := list(self.grammar.own_tests):
            rule["not"] = {"inside": {"any": own_tests, "stopBy": "end"}}
        return self.root.find_all({"rule": rule}) if rules else []

    @cached_property
    def literals(self) -> list[Literal]:
        """In the order of the source."""
        numbers = self.grammar.numbers
        kinds = (*self.grammar.strings, *self.grammar.characters, *numbers)
        nodes = self.find([{"kind": kind} for kind in kinds])
        return [
            Literal(_number(node.text()), True, node)
            if node.kind() in numbers
            else Literal(_string(node.text()), False, node)
            for node in nodes
        ]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def flag(self, name: str, node: SgNode) -> Flag:
        line = node.range().start.line
        return Flag(name, self.path, line + 1, self._lines[line].strip()[:LONGEST_LINE])


def parse_files(files: Mapping[str, str]) -> list[Tree]:
    """Of those in a language that has a grammar. Each is parsed when it is first searched."""
    return [
        Tree(path, without_surrogates(text), grammar)
        for path, text in sorted(files.items())
        if (grammar := grammar_of(path))
    ]


def _may_match(rule: Mapping[str, Any], text: str) -> bool:
    """False if the rule asks for one of some plain words, and the text has none of them."""
    if not any(word in text for word in _first_words(rule.get("regex", ""))):
        return False
    needed = (*rule.get("all", ()), *([rule["has"]] if "has" in rule else ()))
    return all(_may_match(inner, text) for inner in needed)


@cache
def _first_words(regex: str) -> list[str]:
    """Each match starts with one of these, which may be the empty word."""
    if not (found := _ALTERNATIVE.match(regex)):
        return [""]
    words = (found[1] or found[2]).replace("\\.", ".").split("|")
    return words + _first_words(regex[found.end() :]) if found[0].endswith("|") else words


def _number(text: str) -> str:
    digits = re.sub(r"(?i)^-|[_']|([iuf]\d+|[iu]size|[lun]+)$", "", text)
    return re.sub(r"\.0*$", "", digits).lower()


def _string(text: str) -> str:
    return re.sub(r"^\w*#*", "", text).rstrip("#").strip("\"'`")
