"""Turns bytes into text, and text into what UTF-8 can hold."""

import io
import math
import re
from collections.abc import Iterator
from typing import TextIO

from charset_normalizer import from_bytes
from charset_normalizer.utils import identify_sig_or_bom

from evaluator.errors import InputError

# No code pages: a guessed one would silently put the wrong letters into a prompt.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32"]
_SURROGATE = re.compile("[\ud800-\udfff]")


def _read(data: bytes) -> str | None:
    # Source code may look like noise, so no reading is refused for its looks.
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    return without_bom(str(matches[0])) if matches else None


def decode(data: bytes, name: str, field: str = "suite") -> str:
    """The text without its byte order mark. Line endings stay as they are."""
    if (text := _read(data)) is None:
        raise _not_utf8(name, field)
    if "\0" in text:
        raise _not_text(name, field)
    return text


def decode_prose(data: bytes, name: str, field: str = "suite") -> str:
    """Like `decode`, with every line ending made a newline."""
    return decode(data, name, field).replace("\r\n", "\n").replace("\r", "\n")


def as_utf8(data: bytes) -> bytes:
    """Source code as compilers take it: UTF-8 with no mark. What is not Unicode keeps its bytes."""
    converted = data if (text := _read(data)) is None else text.encode()
    # The same object, since exercises share their equal files.
    return data if converted == data else converted


def source_code(data: bytes, name: str) -> bytes:
    """Like `as_utf8`, for a suite's file."""
    if b"\0" in (code := as_utf8(data)):
        raise _not_text(name, "suite")
    return code


def prose_lines(stream: io.BufferedReader, name: str, field: str, longest: int) -> Iterator[str]:
    """Like `decode_prose`, a line at a time. One that is too long comes in pieces."""
    text = io.TextIOWrapper(stream, _encoding_of(stream.peek(4)))
    try:
        while line := text.readline(longest):
            if "\0" in line:
                raise _not_text(name, field)
            yield line
    except UnicodeError:
        raise _not_utf8(name, field) from None


def _encoding_of(start: bytes) -> str:
    marked, _ = identify_sig_or_bom(start)
    return marked if marked in ("utf_16", "utf_32") else "utf_8_sig"


def _not_utf8(name: str, field: str) -> InputError:
    return InputError(f"{name} is not valid UTF-8. Save the file as UTF-8.", field)


def _not_text(name: str, field: str) -> InputError:
    cause = "has a NUL character, as UTF-16 without a byte order mark does"
    return InputError(f"{name} {cause}. Save the file as UTF-8.", field)


def decode_stream(stream: io.BufferedReader, start: bytes) -> tuple[TextIO, str]:
    """A stream of any length and its first bytes, both as text. Invalid bytes become U+FFFD."""
    encoding = _encoding_of(start)
    return io.TextIOWrapper(stream, encoding, "replace"), start.decode(encoding, "replace")


def without_bom(text: str) -> str:
    return text.lstrip("\ufeff")


def without_surrogates(text: str, replacement: str = "?") -> str:
    """JSON can hold half of a surrogate pair, which no file, database or protobuf string can."""
    return text if text.isascii() else _SURROGATE.sub(replacement, text)
