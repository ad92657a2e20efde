"""Takes the values out of tests' names, which are often made from a test's input and output."""

import re
from collections.abc import Iterable
from functools import lru_cache

_GAP = "…"
_FILE = re.compile(r"[^\s:\[(]+\.\w+(?:::|: )")
_CHECK = re.compile(r"\([\w ./-]+\)")
"""A step of a project's command that is no test, such as a linter."""
_SUBTEST = re.compile(r"^(\S*?\b(?:Test|Fuzz|Example)\w*)/.*", re.DOTALL)
# To the last closing mark, since a value may hold such marks itself.
_ENCLOSED = re.compile(r"""(?:[\[({<"`“]|(?<!\w)')(?:.*[\])}>"`”'])?""", re.DOTALL)
_WORD = re.compile(r"\$?[^\W\d]\w*(?:(?:[.:#$'-]|::)[^\W\d]\w*)*[:,.]?|[>›]")
_CONSTANT = re.compile(r"(?<![^\W_])(?:true|false|null|nil|undefined|nan|\d+)(?![^\W_])", re.I)
_ORDINAL = re.compile(r"(?:\w+(?:\.|::))*(?:test|case|check|task)[ _]?\d+", re.IGNORECASE)
_LITERAL = re.compile(
    r"(?P<title>\b(?:x?describe|x?it|x?test|suite|context|TEST_CASE|SECTION)(?:\.\w+)?[ (]\s*)?"
    r"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\\n]){0,300})(?P=quote)"""
)


def without_values(names: Iterable[str], tests: Iterable[bytes]) -> list[str]:
    """What a test's author wrote in plain words stays."""
    data = _data(tuple(tests))
    return [_redacted(name, data) for name in names]


@lru_cache(32)
def _data(sources: tuple[bytes, ...]) -> set[str]:
    """The strings in tests, but for their titles."""
    found = [each for data in sources for each in _LITERAL.finditer(data.decode(errors="replace"))]
    titles = {each["text"] for each in found if each["title"]}
    return {each["text"].strip() for each in found} - titles - {""}


def _redacted(name: str, data: set[str]) -> str:
    file = found[0] if (found := _FILE.match(name)) else ""
    if _ORDINAL.fullmatch(name, len(file)) or _CHECK.fullmatch(name):
        return name
    title = _without_data(_SUBTEST.sub(rf"\1 {_GAP}", name[len(file) :][:1000]), data)
    words = _without_data(_ENCLOSED.sub(f" {_GAP} ", title), data).split()
    title = " ".join(_word(word, is_first=not n) for n, word in enumerate(words))
    return file + re.sub(rf"{_GAP}(?: {_GAP})+", _GAP, _CONSTANT.sub(_GAP, title))


def _without_data(title: str, data: set[str]) -> str:
    words = title.split()
    kept = list(words)
    for start in range(len(words)):
        for stop in range(start + 1, min(start + 30, len(words)) + 1):
            if {text := " ".join(words[start:stop]), text.rstrip(":,.")} & data:
                kept[start:stop] = [_GAP] * (stop - start)
    return " ".join(kept)


def _word(word: str, is_first: bool) -> str:
    # A Go test's name starts with the path of its package.
    is_path = is_first and re.fullmatch(r"[\w./:-]*\b(?:Test|Fuzz|Example)\w*", word)
    return word if is_path or _WORD.fullmatch(word) else _GAP
