"""Parses source files, with what each language's `suspects.toml` says of its syntax."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from ast_grep_py import SgNode, SgRoot

from evaluator import languages
from evaluator.text import without_surrogates
from evaluator.verdict import Flag

_LONGEST_LINE = 200


@dataclass(frozen=True)
class Grammar:
    name: str
    """As ast-grep knows it."""
    suffixes: list[str]
    strings: list[str]
    """The kinds of node that are literal text."""
    numbers: list[str]
    flags: Mapping[str, Any]
    """A heuristic's name -> the ast-grep rules, any of which raises it."""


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

    def find(self, rules: list[Any]) -> list[SgNode]:
        return self.root.find_all({"rule": {"any": rules}})

    @cached_property
    def literals(self) -> list[Literal]:
        """In the order of the source."""
        numbers = self.grammar.numbers
        nodes = self.find([{"kind": kind} for kind in (*self.grammar.strings, *numbers)])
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
        return Flag(name, self.path, line + 1, self._lines[line].strip()[:_LONGEST_LINE])


def parse_files(files: Mapping[str, str]) -> list[Tree]:
    """Of those in a language that has a `suspects.toml`."""
    trees = []
    for path, text in sorted(files.items()):
        if grammar := _grammars().get(PurePosixPath(path).suffix):
            text = without_surrogates(text)
            trees.append(Tree(path, text, grammar, SgRoot(text, grammar.name).root()))
    return trees


@cache
def _grammars() -> dict[str, Grammar]:
    paths = sorted(Path(languages.__file__).parent.glob("*/suspects.toml"))
    found = [Grammar(**tomllib.loads(path.read_text("utf-8"))) for path in paths]
    return {suffix: grammar for grammar in found for suffix in grammar.suffixes}


def _number(text: str) -> str:
    digits = re.sub(r"(?i)^-|[_']|([iuf]\d+|[iu]size|[lun]+)$", "", text)
    return re.sub(r"\.0*$", "", digits).lower()


def _string(text: str) -> str:
    return re.sub(r"^\w*#*", "", text).rstrip("#").strip("\"'`")
