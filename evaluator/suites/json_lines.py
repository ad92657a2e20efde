"""Reads JSON Lines files, plain or gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from pydantic_core import from_json

from evaluator.errors import InputError
from evaluator.text import prose_lines, without_bom

_MOST_CHARACTERS = 2**30
"""After unpacking."""


def numbered_lines(path: Path, field: str) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank. `field` is the request's field that named the file."""
    left = _MOST_CHARACTERS
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            lines = prose_lines(cast(BufferedReader, file), str(path), field, left + 1)
            for number, line in enumerate(lines, 1):
                if (left := left - len(line)) < 0:
                    most = _MOST_CHARACTERS >> 20
                    raise InputError(f"{path} holds over {most} MB. Split it.", field)
                # Files that were joined with `cat` have a BOM in the middle.
                if line := without_bom(line).strip():
                    yield number, line
    except (OSError, EOFError, zlib.error) as error:
        why = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {why}; name a JSON Lines file", field) from None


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
