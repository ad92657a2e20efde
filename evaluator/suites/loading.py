"""Finds a suite's folder and hands it to the layout that knows it."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evaluator import entry_points
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.suggest import did_you_mean
from evaluator.suites import exercism, flat, sources
from evaluator.suites.clone import Remote, clone
from evaluator.suites.folder import UNPRINTABLE, SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.order import natural
from evaluator.suites.settings import apply_settings, read_settings
from evaluator.suites.sources import SourceKind

_BUILT_IN = {"exercism": exercism.LAYOUT, "flat": flat.LAYOUT}
LAYOUTS: Mapping[str, SuiteLayout] = entry_points.Registry(
    lambda: {**_BUILT_IN, **entry_points.load(entry_points.SUITE_LAYOUTS, SuiteLayout, _BUILT_IN)}
)
"""Tried in this order, so installing a plugin changes no suite that loads without it."""


@dataclass(frozen=True)
class Suite:
    name: str
    exercises: tuple[Exercise, ...] = field(repr=False)
    """Sorted by id, with numbers in their order."""
    source: str
    """Loads the same suite again, from any working directory."""


def load_suite(source: str) -> Suite:
    """Load a folder, a git URL (`URL@REV`), `polyglot` or a bundled suite."""
    if not source.strip() or UNPRINTABLE.search(source):
        raise InputError(f"{source!r} is not a suite. {_choices()}", "suite")
    try:
        return _load(source)
    except OSError as error:
        where = error.filename or source
        raise InputError(f"Cannot read {where}: {error.strerror or error}.", "suite") from error


def _load(source: str) -> Suite:
    match sources.source_kind(source):
        case SourceKind.BUNDLED:
            return Suite(source, _exercises(sources.bundle() / source, source), source)
        case SourceKind.POLYGLOT:
            return _cloned(sources.POLYGLOT)
        case SourceKind.GIT:
            return _cloned(source)
        case SourceKind.FOLDER:
            root = _folder(source)
            return Suite(root.name, _exercises(root, str(root)), str(root))


def _cloned(url: str) -> Suite:
    remote = Remote.parse(url)
    root, commit = clone(remote)
    source = f"{remote.public_url}@{commit}"
    name = "polyglot" if source == sources.POLYGLOT else remote.name
    return Suite(name, _exercises(root, source), source)


def _folder(source: str) -> Path:
    # Unlike their pathlib twins, these two don't raise on an unknown user or a loop of links.
    root = Path(os.path.realpath(os.path.expanduser(source)))  # noqa: PTH111
    if root.is_dir():
        return root
    if root.exists():
        raise InputError(f"The suite {source} is a file. Give a folder.", "suite")
    known = {path.name: str(Path(source).parent / path.name) for path in root.parent.glob("*/")}
    known |= {name: name for name in ("polyglot", *sources.bundled_suites())}
    hint = did_you_mean(root.name, known) or _choices()
    raise InputError(f"There is no suite or folder {source}. {hint}", "suite")


def _choices() -> str:
    names = ", ".join(("polyglot", *sources.bundled_suites()))
    return f"Give a folder, a git URL or one of: {names}."


def _exercises(root: Path, shown: str) -> tuple[Exercise, ...]:
    folder = SuiteFolder(root)
    settings = read_settings(folder)
    for layout in LAYOUTS.values():
        if exercises := layout.load(folder, settings):
            [(commonest, count)] = Counter(exercise.id for exercise in exercises).most_common(1)
            if count > 1:
                raise InputError(f"{shown} holds {commonest} twice. Rename one.", "suite")
            exercises = apply_settings(settings, exercises, shown)
            return tuple(sorted(exercises, key=lambda exercise: natural(exercise.id)))
    shapes = "; or ".join(layout.shape for layout in LAYOUTS.values())
    raise InputError(f"No exercises in {shown}. Expected {shapes}.", "suite")
