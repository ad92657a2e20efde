"""Parses source files, and finds their literals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ast_grep_py import SgNode

from evaluator.languages import grammar_of
from evaluator.runners.grammar import Grammar
from evaluator.text import without_surrogates
from evaluator.verdict import Flag

LONGEST_LINE = 200
_PLAIN_WORDS = re.compile(r"\^?(?:\(((?:[\w|]|\\\.)+)\)|((?:\w|\\\.)+))\$?")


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
    root: SgNode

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
    """Of those in a language that has a grammar."""
    trees = []
    for path, text in sorted(files.items()):
        if grammar := grammar_of(path):
            text = without_surrogates(text)
            trees.append(Tree(path, text, grammar, grammar.parse(path, text)))
    return trees


def _may_match(rule: Mapping[str, Any], text: str) -> bool:
    """False if the rule asks for one of some plain words, and the text has none of them."""
    if plain := _PLAIN_WORDS.fullmatch(rule.get("regex", "")):
        words = (plain[1] or plain[2]).replace("\\.", ".").split("|")
        if not any(word in text for word in words):
            return False
    needed = (*rule.get("all", ()), *([rule["has"]] if "has" in rule else ()))
    return all(_may_match(inner, text) for inner in needed)


def _number(text: str) -> str:
    digits = re.sub(r"(?i)^-|[_']|([iuf]\d+|[iu]size|[lun]+)$", "", text)
    return re.sub(r"\.0*$", "", digits).lower()


def _string(text: str) -> str:
    return re.sub(r"^\w*#*", "", text).rstrip("#").strip("\"'`")
