"""Streams a training set as passages of bounded size, however long its lines and files are."""

import bz2
import gzip
import json
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from evaluator.errors import InputError
from evaluator.text import decode_stream

_PIECE = 1 << 18
_HEAD = 4096
_PACKED: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
}
# Parquet, Arrow, Zstandard, zip and PDF need not show a zero byte early.
_BINARY = (b"PAR1", b"ARROW1", b"\x28\xb5\x2f\xfd", b"PK\x03\x04", b"%PDF-")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_BAD_ESCAPE = re.compile(r"\\(?![/bfnrt]|u[0-9a-fA-F]{4})")
_decode_json = json.JSONDecoder(strict=False).decode


class NotTextError(Exception):
    pass


@dataclass(frozen=True)
class Passage:
    path: str
    text: str
    line: int
    """Where it starts in the file."""
    is_json: bool
    """All of it comes from that one line."""

    @property
    def record(self) -> tuple[str, int]:
        return self.path, self.line if self.is_json else 0

    def line_at(self, newlines: int) -> int:
        return self.line if self.is_json else self.line + newlines


def files(path: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    """A file or pipe as it is; of a folder, every file below it but for version control."""
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in parents:
        for child in sorted(path.iterdir()):
            # A broken link is kept, to be reported: it may be a shard that never arrived.
            if child.name != ".git" and (child.is_dir() or child.is_file() or not child.exists()):
                yield from files(child, (*parents, real))


def passages(path: Path, reach: int) -> Iterator[Passage]:
    """Any `reach` characters in a row of one record lie whole in some passage."""
    shown = os.fsencode(path).decode(errors="replace")
    try:
        with ExitStack() as stack:
            stream, is_json = _open(path, stack)
            size = max(_PIECE, reach)
            yield from (_json if is_json else _text)(stream, shown, size, reach)
    except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {shown}: {cause}.", "corpus") from error


def _open(path: Path, stack: ExitStack) -> tuple[TextIO, bool]:
    raw = stack.enter_context(path.open("rb"))
    for magic, unpack in _PACKED.items():
        if raw.peek(_HEAD).startswith(magic):
            raw = stack.enter_context(unpack(raw))
            break
    head = raw.peek(_HEAD)[:_HEAD]
    stream, start = decode_stream(raw, head)
    stack.enter_context(stream)
    if head.startswith(_BINARY) or "\0" in start:
        raise NotTextError
    is_json = bool({".jsonl", ".ndjson"} & {*path.suffixes} or _JSON_START.match(start))
    return stream, is_json


def _text(stream: TextIO, path: str, size: int, reach: int) -> Iterator[Passage]:
    tail, line = "", 1
    while piece := stream.read(size):
        text = tail + piece
        yield Passage(path, text, line, is_json=False)
        tail = text[-reach:]
        line += text.count("\n", 0, len(text) - len(tail))


def _json(stream: TextIO, path: str, size: int, reach: int) -> Iterator[Passage]:
    """Each piece of a line is decoded as one JSON string, with a newline for each of its quotes.

    A parser would hold a whole value in memory, and stop at the first line that is not valid.
    """
    tail, pending, line = "", "", 1
    while piece := stream.readline(size):
        ends = piece.endswith("\n") or len(piece) < size
        escaped = (pending + piece).replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
        cut = -1 if ends else escaped.rfind("\\", -6)
        escaped, pending = (escaped, "") if cut < 0 else (escaped[:cut], escaped[cut:])
        one_string = _BAD_ESCAPE.sub(" ", escaped.replace('"', "\n"))
        text = tail + _decode_json(f'"{one_string}"').replace("\r\n", "\n")
        yield Passage(path, text, line, is_json=True)
        tail, line = ("", line + 1) if ends else (text[-reach:], line)
