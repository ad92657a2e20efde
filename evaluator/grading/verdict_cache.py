"""Earlier observations, a file each, shared by every process that uses the cache."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evaluator import folders
from evaluator.grading.jobs import RawResult

_CODEC = TypeAdapter(RawResult)


def get(key: str) -> RawResult | None:
    try:
        result = _CODEC.validate_json(_file(key).read_bytes())
    except (OSError, ValidationError):
        return None
    with suppress(OSError):
        os.utime(_file(key))  # The least recently used are the first to be pruned.
    return result


def put(key: str, result: RawResult) -> None:
    """A full disk costs only the reuse."""
    target = _file(key)
    with suppress(OSError):
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=target.parent)
        with os.fdopen(descriptor, "wb") as file:
            file.write(_CODEC.dump_json(result))
        Path(draft).replace(target)


def _file(key: str) -> Path:
    return folders.cache() / "verdicts" / key[:2] / f"{key}.json"
