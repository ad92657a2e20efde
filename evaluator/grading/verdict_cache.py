"""Earlier observations, a file each, shared by every process that uses the cache."""

import importlib.util
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evaluator import entry_points, folders
from evaluator.digest import digest
from evaluator.grading.jobs import RawResult

_CODEC = TypeAdapter(RawResult)


@cache
def grader_version() -> str:
    """Of the code that decides verdicts, so that no release has to remember to raise it."""
    package = Path(__file__).parent.parent
    parts = ("grading", "languages", "sandbox", "toolchains")
    plugins = [
        (entry_points.package_of(entry), _contents(_source_of(entry.module)))
        for entry in entry_points.declared(entry_points.LANGUAGES)
    ]
    return digest(_contents(package / part for part in parts), plugins)


def _source_of(module: str) -> list[Path]:
    """Its whole top package: one under development changes without a new version number."""
    spec = importlib.util.find_spec(module.partition(".")[0])
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place) for place in places if place]


def _contents(places: Iterable[Path]) -> list[bytes]:
    paths = sorted(path for place in places for path in (place, *place.rglob("*")))
    return [
        path.read_bytes() for path in paths if path.is_file() and "__pycache__" not in path.parts
    ]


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
