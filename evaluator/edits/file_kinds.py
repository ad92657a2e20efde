"""Tells what kind of file a path, a fence label or a block of text belongs to."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from evaluator import entry_points
from evaluator.edits.syntax import Syntax

_LINES_READ = 200
_CHARACTERS_READ = 300

SHELL = Syntax(
    (
        *("sh", "bash", "zsh", "shell", "console", "terminal", "shell-session"),
        *("powershell", "ps1", "cmd", "bat"),
    ),
    programs=("cd", "mkdir", "git", "sudo", "ls"),
)
PROSE = Syntax(("md", "markdown", "rst", "mdx"))
TEXT = Syntax(("txt", "text", "plaintext", "plain", "output"))
DIFF = Syntax(("diff", "patch", "udiff"))
ANY_CODE = Syntax(
    labels=(),
    code=(
        r"(?:(?:local|public|private|static|data) )*(?:def|fun|func|function|sub) [\w.:?!]+ ?"
        r"(?:[({]|$)",
        r"(?:(?:public|data|final) )*(?:class|module|namespace|object) [A-Z][\w.:]* ?(?:[({<;]|$)",
        r"(?:import|package|use|using) [\w.:*]+;?$",
        r"require(?:_relative)? ?\(?['\"]",
    ),
    comment=r"//|#(?: |$)|--(?: |$)",
)
"""How source begins in most languages, for one that only a suite's own test command knows."""
_OTHERS = (
    *(
        Syntax(labels, ANY_CODE.code, ANY_CODE.comment)
        for labels in (("rb", "ruby"), ("kt", "kts", "kotlin"), ("cs", "csharp"))
    ),
    *map(Syntax, (("yaml", "yml"), ("html", "htm"), ("gradle", "groovy"))),
    *(
        Syntax((label,))
        for label in (
            "json",
            "toml",
            "xml",
            "css",
            "sql",
            "csv",
            "ini",
            "cfg",
            "cmake",
            "mod",
            "lock",
        )
    ),
)


def kind_of(path: str) -> Syntax | None:
    _, dot, extension = path.rpartition(".")
    return kind_labelled(extension) if dot else None


def kind_labelled(label: str) -> Syntax | None:
    """A plugin cannot take a built-in language's label, which would change that one's scores."""
    return _built_in().get(label.lower()) or _added().get(label.lower())


@cache
def _built_in() -> Mapping[str, Syntax]:
    files = sorted(Path(__file__).parent.with_name("languages").glob("*/syntax.toml"))
    return _by_label((SHELL, PROSE, TEXT, DIFF, *(Syntax.read(file.parent) for file in files)))


@cache
def _added() -> Mapping[str, Syntax]:
    # `evaluator.languages`, a higher layer, is the one to refuse what is not a language.
    languages = entry_points.load(entry_points.LANGUAGES, object).values()
    return _by_label((*_OTHERS, *(each.syntax for each in languages if hasattr(each, "syntax"))))


def _by_label(kinds: Iterable[Syntax]) -> Mapping[str, Syntax]:
    return {label: kind for kind in kinds for label in kind.labels}


def is_command(lines: Sequence[str]) -> bool:
    """Whether a block with no label is a shell snippet."""
    return bool(_command().match(_first_statement(lines, "#")))


@cache
def _command() -> re.Pattern[str]:
    programs = "|".join({name for kind in _built_in().values() for name in kind.programs})
    return re.compile(rf"\$ |>>> |\./\w|(?:{programs})(?:$| +[\w./\"'-])")


def is_source(lines: Sequence[str], kind: Syntax | None) -> bool:
    """Whether the text is plainly source code of this kind from its first line."""
    if kind is None or not kind.code:
        return False
    return bool(re.match("|".join(kind.code), _first_statement(lines, f"#!/|{kind.comment}")))


def _first_statement(lines: Sequence[str], comment: str) -> str:
    in_comment = False
    for line in lines[:_LINES_READ]:
        text = line.strip()
        if in_comment or text.startswith("/*"):
            _, end, text = text.partition("*/")
            in_comment, text = not end, text.strip()
        if text and not re.match(comment, text):
            return text[:_CHARACTERS_READ]
    return ""
