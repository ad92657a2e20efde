"""Turns bytes into text, and text into what UTF-8 can hold."""

import io
import math
import re
from typing import TextIO

from charset_normalizer import CharsetMatch, from_bytes

from evaluator.errors import InputError

# No code pages: a guessed one would silently put the wrong letters into a prompt.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32"]
_WITHOUT_A_MARK = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPLIT_PAIR = re.compile(rb"(..(.[\xd8-\xdb]|[\xd8-\xdb].))+\Z", re.DOTALL)


def _match(data: bytes) -> CharsetMatch | None:
    # Almost any bytes are valid UTF-16, and real UTF-16 has zeros. Offered it for other files, the
    # library read "café" in cp1252, and short UTF-8 with colour codes, as Chinese at any threshold.
    encodings = _ENCODINGS + (_WITHOUT_A_MARK if b"\0" in data else [])
    # Source code may look like noise, so no reading is refused for its looks.
    matches = from_bytes(
        data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    return matches.best()


def decode(data: bytes, name: str, field: str = "suite") -> str:
    """The text without its byte order mark. Line endings stay as they are."""
    if (match := _match(data)) is None:
        valid = _SURROGATE.split(data.decode(errors="surrogateescape"), maxsplit=1)[0]
        line = valid.count("\n") + 1
        raise InputError(f"{name}, line {line}, is not valid UTF-8. Save the file as UTF-8.", field)
    return without_bom(str(match))


def decode_prose(data: bytes, name: str, field: str = "suite") -> str:
    """Like `decode`, with every line ending made a newline."""
    return decode(data, name, field).replace("\r\n", "\n").replace("\r", "\n")


def as_utf8(data: bytes) -> bytes:
    """Source code as compilers take it: UTF-8 with no mark. What is not Unicode keeps its bytes."""
    match = _match(data)
    converted = data if match is None else without_bom(str(match)).encode()
    # The same object, since exercises share their equal files.
    return data if converted == data else converted


def decode_stream(stream: io.BufferedReader, start: bytes) -> tuple[TextIO, str]:
    """A stream of any length and its first bytes, both as text. Invalid bytes become U+FFFD."""
    match = _match(_SPLIT_PAIR.sub(b"", start))
    is_wide = match is not None and match.encoding not in ("ascii", "utf_8")
    encoding = match.encoding if match and is_wide else "utf_8_sig"
    return io.TextIOWrapper(stream, encoding, "replace"), start.decode(encoding, "replace")


def without_bom(text: str) -> str:
    return text.lstrip("\ufeff")


def without_surrogates(text: str, replacement: str = "?") -> str:
    """JSON can hold half of a surrogate pair, which no file, database or protobuf string can."""
    return text if text.isascii() else _SURROGATE.sub(replacement, text)
