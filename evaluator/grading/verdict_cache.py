"""Earlier observations, a file each, shared by every process that uses the cache."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evaluator import folders
from evaluator.digest import digest
from evaluator.grading.jobs import RawResult

_CODEC = TypeAdapter(RawResult)


@cache
def grader_version() -> str:
    """Of the code that decides verdicts, so that no release has to remember to raise it."""
    package = Path(__file__).parent.parent
    parts = ("grading", "languages", "sandbox", "toolchains")
    paths = sorted(path for part in parts for path in (package / part).rglob("*.*"))
    return digest([path.read_bytes() for path in paths if path.suffix != ".pyc"])


def get(key: str) -> RawResult | None:
    try:
        return _CODEC.validate_json(_file(key).read_bytes())
    except (OSError, ValidationError):
        return None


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
