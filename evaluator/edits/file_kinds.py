"""Kinds of file: their extensions, their fence labels and how their source begins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_LINES_READ = 200
_CHARACTERS_READ = 300


@dataclass(frozen=True, eq=False)
class FileKind:
    words: str
    """Extensions and fence labels."""
    code: str = ""
    """Matches the start of a line that is code and can't be prose."""
    comment: str = r"//"


_CALL = r"[\w.:$>-]+\(.*[;{]$"
SHELL = FileKind("sh bash zsh shell console terminal shell-session powershell ps1 cmd bat")
PROSE = FileKind("md markdown rst mdx")
TEXT = FileKind("txt text plaintext plain output")
DIFF = FileKind("diff patch udiff")
_KINDS = (
    SHELL,
    PROSE,
    TEXT,
    DIFF,
    FileKind(
        "py pyi python python3 py3",
        r"import [\w.]+(?: as \w+)?(?:, ?[\w.]+)*(?: +#.*)?$|from [\w.]+ import [\w(*]"
        r"|(?:async )?def \w+[(\[]|class \w+(?:[(\[].*|: *(?:#.*|pass)?)$|@[\w.]+(?:\(.*)?$"
        r"|r?\"\"\"|r?'''|print\(|try:$|if __name__"
        r"|[A-Za-z_]\w*(?:(?:, \w+)+|: [\w\[\], .|]+)? = \S",
        comment="#",
    ),
    FileKind(
        "php phtml php7 php8",
        r"<\?(?:php|=)|declare ?\(|(?:namespace|use) [\w\\]+.*[;{]$|function &?\w+ ?\("
        r"|(?:(?:final|abstract|readonly) )*(?:class|interface|trait|enum) \w+"
        r"(?:$|.*[{}]$| extends | implements )|\$\w+ ?=|const \w+ ?=|#\["
        rf"|(?:require|include|echo|return)\w*\b.*;$|if ?\(.*\{{$|{_CALL}",
        comment=r"//|#(?!\[)",
    ),
    FileKind(
        "rs rust",
        r"#!?\[|use \w+(?:::|;)|extern crate \w|macro_rules!|(?:pub(?:\(\w+\))? )?(?:"
        r"(?:(?:const|async|unsafe) )*fn \w+ ?[(<]|(?:struct|enum|trait|mod|type) \w+ ?[{(<;:=]"
        r"|(?:const|static)(?: mut)? \w+ ?:|use \w+::)|impl[ <].*[{}]$",
    ),
    FileKind(
        "js mjs cjs jsx javascript node nodejs ts tsx typescript",
        r"['\"]use strict|import (?:[{*'\"]|.* from ['\"])|(?:module\.)?exports[. ].*=|"
        r"export (?:default |const |let |var |class |function|async |\{)"
        r"|(?:async )?function\*? ?[\w$]* ?\(|(?:const|let|var) (?:[\w$]+ ?[=;]|[{\[])"
        rf"|class \w+(?: extends [\w.]+)? ?\{{|\((?:async |function|\()|{_CALL}",
    ),
    FileKind("go golang", r"package \w+(?: +//.*)?$|func (?:\w+[(\[]|\()|import [(\"]"),
    FileKind(
        "java",
        r"(?:package|import)(?: static)? [\w.*]+;|@\w+(?:\(.*)?$|(?:(?:public|final|abstract"
        r"|sealed) )*(?:class|interface|enum|record) \w+(?:$|.*[{}]$)",
    ),
    FileKind(
        "cpp cc cxx c++ c h hh hpp hxx",
        r"# ?(?:include ?[<\"]|pragma \w|ifn?def \w|define \w|if [!d])|using namespace \w+;"
        r"|(?:namespace|class|struct) [\w:]+ ?(?:[{:;]|$)|template ?<|[\w:<>*& ]+\(.*\) ?[{;]$",
    ),
    FileKind("yaml yml"),
    FileKind("html htm"),
    FileKind("rb ruby"),
    FileKind("kt kts kotlin"),
    FileKind("cs csharp"),
    FileKind("gradle groovy"),
    *map(
        FileKind, ("json", "toml", "xml", "css", "sql", "csv", "ini", "cfg", "cmake", "mod", "lock")
    ),
)
_BY_WORD = {word: kind for kind in _KINDS for word in kind.words.split()}
_COMMAND = re.compile(
    r"\$ |>>> |\./\w|(?:python[\d.]*|pip3?|pytest|php|composer|cargo|rustc|node|npm|npx|yarn|go"
    r"|javac?|gradle|mvn|g\+\+|gcc|c?make|cd|mkdir|git|sudo|ls)(?:$| +[\w./\"'-])"
)


def kind_of(path: str) -> FileKind | None:
    _, dot, extension = path.rpartition(".")
    return kind_labelled(extension) if dot else None


def kind_labelled(label: str) -> FileKind | None:
    return _BY_WORD.get(label.lower())


def is_command(lines: Sequence[str]) -> bool:
    """Whether a block with no label is a shell snippet."""
    return bool(_COMMAND.match(_first_statement(lines, "#")))


def is_source(lines: Sequence[str], kind: FileKind | None) -> bool:
    """Whether the text is plainly source code of this kind from its first line."""
    if kind is None or not kind.code:
        return False
    return bool(re.match(kind.code, _first_statement(lines, f"#!/|{kind.comment}")))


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
