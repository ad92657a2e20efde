"""Noticing a comment that stands for code which an edit dropped."""

import re
from collections import Counter
from collections.abc import Mapping

from evaluator.edits.file_kinds import PROSE, TEXT, kind_of

_WIDEST = 200
_COMMENT = re.compile(r"(?:^|[\s{])(?://+|#+|/\*+|<!--|--(?= )|^\*(?= ))(.*?)(?:\*/|-->|$)")
_ELLIPSIS = r"(?:\.{3}|…)"
_OTHER = r"(?:rest|remainder|remaining|existing|other|previous|earlier|original|same)"
_CODE = (
    r"(?:code|file|class(?:es)?|methods?|functions?|implementations?|imports|includes|helpers"
    r"|definitions|declarations|module|logic|members|impls?)"
)
_KEPT = (
    r"(?:unchanged|omitted|not shown|as before|as above|the same|as (?:it is|they are|is)"
    r"|(?:goes |go )?here|for brevity|no changes?)"
)
_STANDS_FOR_CODE = re.compile(
    "|".join(
        (
            rf"^{_ELLIPSIS}$",
            rf"^(?={_ELLIPSIS}).*\b(?:{_OTHER}|{_CODE}|{_KEPT})\b",
            rf"^(?:keep |all |the )*{_OTHER} (?:\w+ ){{0,3}}{_CODE}(?: ?{_ELLIPSIS}|\.)?$",
            rf"^(?:\w+ ){{0,2}}{_OTHER} (?:\w+ ){{0,3}}{_CODE}\b.*\b{_KEPT}\W*$",
            rf"^(?:(?:the )?rest |everything else |{_CODE} )?(?:is |are |remains? |stays? )?"
            rf"(?:unchanged|omitted(?: for brevity)?|(?:the )?same as (?:before|above))\W*$",
        )
    ),
    re.IGNORECASE,
)


def has_placeholder(before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    return any(
        _replaces_code(before[path], text)
        for path, text in after.items()
        if before.get(path, text) != text and kind_of(path) not in (PROSE, TEXT)
    )


def _replaces_code(before: str, after: str) -> bool:
    old, new = (Counter(filter(None, map(str.strip, t.split("\n")))) for t in (before, after))
    return bool(old - new) and any(map(_is_placeholder, new - old))


def _is_placeholder(line: str) -> bool:
    comment = _COMMENT.search(line) if len(line) <= _WIDEST else None
    return bool(comment and _STANDS_FOR_CODE.search(comment[1].strip(" \t()[]")))
