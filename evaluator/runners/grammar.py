"""What the nodes of a language's syntax tree mean."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Self

from ast_grep_py import SgNode, SgRoot

from evaluator.text import without_surrogates


@dataclass(frozen=True, kw_only=True, eq=False)
class Grammar:
    """For quoting tests, mining and flags. The lists name kinds of node."""

    suffixes: Mapping[str, str]
    """Suffix -> the language, as ast-grep knows it."""
    strings: Sequence[str]
    numbers: Sequence[str]
    characters: Sequence[str] = ()
    blocks: Sequence[str] = ()
    """Their children are statements, one of which a failure's message quotes."""
    branches: Sequence[str] = ()
    """These have a field `condition`."""
    negation: str = "!"
    """What is put before a condition to reverse it."""
    functions: Sequence[str] = ()
    """Faults are planted in these, and what they define is local."""
    binary: Sequence[str] = ()
    statements: Sequence[str] = ()
    """Those that may be dropped, given that they call or assign."""
    integers: Sequence[str] = ()
    never: Sequence[str] = ()
    """No fault is planted inside these."""
    inert: Mapping[str, str] = field(default_factory=dict)
    """Kind -> how such a node starts if it does nothing, as a type or an import."""
    patterns: Sequence[str] = ()
    """Regular expressions between slashes."""
    calls: Sequence[str] = ()
    """These have a field `arguments`."""
    returns: Sequence[str] = ()
    nothing: str = ""
    """A value to return in place of the right one."""
    never_true: str = "false && ({})"
    """What becomes of a condition. Its variables stay in use, as some compilers demand."""
    handlers: Mapping[str, str] = field(default_factory=dict)
    """Kind -> what it would name to catch every error."""
    stub_body: str = ""
    """A statement that fails, to stand in a function whose body is to be written."""
    needed_imports: Sequence[str] = ()
    """Imports that don't compile unless they are used. They have the fields `path` and `name`."""
    definitions: Mapping[str, str] = field(default_factory=dict)
    """Kind -> the field that holds its name."""
    parameters: Sequence[str] = ()
    """What the tree calls a body, but is part of a signature."""
    constructor: str = ""
    """The name of a method that is used by naming its class."""
    suspects: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """A flag's name -> the ast-grep rules, any of which raises it."""
    equalities: Sequence[Any] = ()
    """Rules for the definitions by which a test compares a result with the expected one."""
    own_tests: Sequence[Any] = ()
    """Rules for tests inside a solution. They never run, so nothing in them is suspect."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From the folder's `grammar.toml`."""
        return cls(**tomllib.loads((folder / "grammar.toml").read_text("utf-8")))

    def parse(self, path: str, text: str) -> SgNode:
        return SgRoot(without_surrogates(text), self.suffixes[PurePosixPath(path).suffix]).root()
