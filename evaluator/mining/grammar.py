"""Parses a source file, with what its language's `mining.toml` says of the syntax."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from ast_grep_py import SgNode, SgRoot

from evaluator import languages


@dataclass(frozen=True)
class Grammar:
    """But for the first two, the lists and the keys name kinds of node."""

    suffixes: Mapping[str, str]
    """Suffix -> the language, as ast-grep knows it."""
    negation: str
    """What is put before a condition to reverse it."""
    functions: list[str]
    """Faults are planted in these, and what they define is local."""
    branches: list[str]
    """These have a field `condition`."""
    binary: list[str]
    statements: list[str]
    """Those that may be dropped, given that they call or assign."""
    integers: list[str]
    strings: list[str]
    definitions: Mapping[str, str]
    """Kind -> the field that holds its name."""
    never: list[str] = field(default_factory=list)
    """No fault is planted inside these."""
    parameters: list[str] = field(default_factory=list)
    """What the tree calls a body, but is part of a signature."""
    constructor: str = ""
    """The name of a method that is used by naming its class."""


def parse(path: str, text: str) -> tuple[Grammar, SgNode] | None:
    suffix = PurePosixPath(path).suffix
    grammar = _grammars().get(suffix)
    return (grammar, SgRoot(text, grammar.suffixes[suffix]).root()) if grammar else None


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


@cache
def _grammars() -> dict[str, Grammar]:
    paths = sorted(Path(languages.__file__).parent.glob("*/mining.toml"))
    found = [Grammar(**tomllib.loads(path.read_text("utf-8"))) for path in paths]
    return {suffix: grammar for grammar in found for suffix in grammar.suffixes}
