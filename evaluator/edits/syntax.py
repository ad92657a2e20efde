"""How a language's source shows in a reply."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True, eq=False)
class Syntax:
    labels: Sequence[str]
    """File extensions without the dot, and fence labels, in lower case."""
    code: Sequence[str] = ()
    """Regular expressions for the start of a line that is code and can't be prose."""
    comment: str = "//"
    """A regular expression for the start of a comment line."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From the `syntax.toml` of a built-in language. It is data, so that applying a reply
        imports no toolchain or sandbox."""
        return cls(**tomllib.loads((folder / "syntax.toml").read_text("utf-8")))
