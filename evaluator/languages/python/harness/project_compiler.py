"""Compiles a project's tests once, with its own Python and pytest."""

import hashlib
import marshal
from contextlib import suppress
from pathlib import Path

from .instrumenting import for_project


def main(output: str) -> None:
    compiled = {}
    for path in Path().rglob("*.py"):
        with suppress(SyntaxError, ValueError, RecursionError):
            source = path.read_bytes()
            compiled[hashlib.sha256(source).digest()] = for_project(str(path), source)
    Path(output).write_bytes(marshal.dumps(compiled))
