"""Digests of the code that decides verdicts, so that no release has to remember to raise one."""

import importlib.metadata
import importlib.util
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from evaluator import entry_points
from evaluator.digest import digest

_PACKAGE = Path(__file__).parent.parent
# Whatever is not named here counts, a new folder too.
_DECIDES_NO_VERDICT = """
    __init__.py __main__.py analysis audit cli config.py metrics.py mining overlap prompts
    pruning.py runs service store suggest.py uploads
    solvers/agent solvers/model
"""


@cache
def grader_version() -> str:
    """Changes whenever a stored reply could get another verdict with the same toolchains."""
    plugins = [_plugins(group) for group in (entry_points.EDIT_FORMATS, entry_points.SUITE_LAYOUTS)]
    parser = importlib.metadata.version("ast-grep-py")  # It finds the flags.
    return digest(worker_version(), plugins, parser)[:16]


@cache
def worker_version() -> str:
    """The part that a test run depends on. A worker needs no plugins but those of languages."""
    left_out = {_PACKAGE / name for name in _DECIDES_NO_VERDICT.split()}
    return digest(_contents(_PACKAGE, left_out), _plugins(entry_points.LANGUAGES))[:16]


def _plugins(group: str) -> list[object]:
    return [
        (entry_points.package_of(entry), [_contents(place) for place in _source_of(entry.module)])
        for entry in entry_points.declared(group)
    ]


def _source_of(module: str) -> list[Path]:
    """Its whole top package: one under development changes without a new version number."""
    spec = importlib.util.find_spec(module.partition(".")[0])
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place) for place in places if place]


def _contents(top: Path, left_out: Collection[Path] = ()) -> dict[str, bytes]:
    return {str(path.relative_to(top)): path.read_bytes() for path in _files(top, left_out)}


def _files(path: Path, left_out: Collection[Path]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir():
        for inner in path.iterdir():
            if inner not in left_out and inner.name != "__pycache__":
                yield from _files(inner, left_out)
