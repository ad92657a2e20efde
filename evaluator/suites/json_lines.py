"""Reads JSON Lines files, plain or gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from evaluator.errors import InputError
from evaluator.text import decode_prose, without_bom

MOST_BYTES = 2**30
"""After unpacking."""


def numbered_lines(path: Path, field: str) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank. `field` is the request's field that named the file."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        why = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {why}; name a JSON Lines file", field) from None
    if len(data) > MOST_BYTES:
        raise InputError(f"{path} holds over {MOST_BYTES >> 20} MB. Split it.", field)
    for number, line in enumerate(decode_prose(data, str(path), field).split("\n"), 1):
        # Files that were joined with `cat` have a BOM in the middle.
        if line := without_bom(line).strip():
            yield number, line


def parse_object(line: str) -> dict[str, Any] | None:
    """None unless the line is a JSON object."""
    try:
        value = from_json(line, cache_strings="keys")
    except ValueError:
        # That parser is the quicker one, but refuses a lone surrogate and very long numbers.
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None
