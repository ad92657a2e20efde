"""Decodes text as people save it. Every file of a suite is decoded here."""

import codecs

from evaluator.errors import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode(data: bytes, name: str) -> str:
    """The text without its byte order mark. Line endings stay as they are."""
    encoding = unicode_encoding(data) or "utf-8"
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        # A guessed code page would silently put the wrong letters into a prompt.
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name}, line {line}, is not valid {encoding.upper()}. Save the file as UTF-8.",
            "suite",
        ) from error


def decode_prose(data: bytes, name: str) -> str:
    """Like `decode`, with every line ending made a newline."""
    return decode(data, name).replace("\r\n", "\n").replace("\r", "\n")


def for_toolchain(data: bytes, name: str) -> bytes:
    """Source code as compilers take it: UTF-16 and marks become plain UTF-8, the rest stays."""
    return decode(data, name).encode() if unicode_encoding(data) else data


def unicode_encoding(data: bytes) -> str | None:
    """The encoding that a mark or the pattern of zeros shows; None for plain UTF-8 or others."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark: spaces, newlines and ASCII put zeros on one side of each pair.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if len(data) % 2 == 0 and abs(even - odd) * 20 > len(data):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None
