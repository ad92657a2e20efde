"""Earlier observations, a file each, shared by every process that uses the cache."""

# pathlib would double what a quick grading spends here.
# ruff: noqa: PTH103, PTH105, PTH112, PTH120

import os
import tempfile
from contextlib import suppress
from io import FileIO

from pydantic import TypeAdapter, ValidationError

from evaluator import folders
from evaluator.grading.jobs import RawResult

_CODEC = TypeAdapter(RawResult)


def get(key: str) -> RawResult | None:
    try:
        with FileIO(path := _path(key)) as file:
            result = _CODEC.validate_json(file.read())
    except (OSError, ValidationError):
        return None
    with suppress(OSError):
        os.utime(path)  # The least recently used are the first to be pruned.
    return result


def put(key: str, result: RawResult) -> None:
    """A full disk costs only the reuse."""
    path = _path(key)
    with suppress(OSError):
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.makedirs(folder, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=folder)
        with FileIO(descriptor, "w") as file:
            file.write(_CODEC.dump_json(result))
        os.replace(draft, path)


def _path(key: str) -> str:
    return f"{folders.cache()}/verdicts/{key[:2]}/{key}.json"
