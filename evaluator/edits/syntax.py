"""How a language's source shows in a reply."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_MODIFIERS = (
    r"(?:(?:export|default|public|private|internal|pub(?:\(\w+\))?|abstract|final|sealed|readonly"
    r"|static|async|unsafe|const|data|local) )*"
)
_DEFINES = (
    rf"{_MODIFIERS}(?:def|fn|fun|func|function\*?|sub|class|interface|enum|record|struct|trait"
    r"|type|module|object|macro_rules!) &?([\w$]+)",
    r"(?:export|pub) (?:const|let|var|static) ([\w$]+) ?[:=]",
    r"(?:const|let|var) ([\w$]+) ?= ?(?:async )?(?:function|\(.*=>|[\w$]+ ?=>)",
)


@dataclass(frozen=True, eq=False)
class Syntax:
    labels: Sequence[str]
    """File extensions without the dot, and fence labels, in lower case."""
    code: Sequence[str] = ()
    """Regular expressions for the start of a line that is code and can't be prose."""
    comment: str = "//"
    """A regular expression for the start of a comment line."""
    defines: Sequence[str] = _DEFINES
    """Regular expressions for the start of a top-level definition. Group 1 is its name."""
    scopes: Sequence[str] = ()
    """The same for a package or namespace, which a file's tests may declare too."""
    programs: Sequence[str] = ()
    """The same for its tools' names, which begin a shell snippet."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From the `syntax.toml` of a built-in language. It is data, so that applying a reply
        imports no toolchain or sandbox."""
        return cls(**tomllib.loads((folder / "syntax.toml").read_text("utf-8")))
