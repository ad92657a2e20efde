"""Finds a suite's folder and hands it to the layout that knows it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from evaluator import entry_points
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.suggest import did_you_mean
from evaluator.suites import (
    exercism,
    flat,
    humanevalfix,
    mined,
    refactor,
    sources,
    swebench,
    task_file,
)
from evaluator.suites.audits import with_audits
from evaluator.suites.clone import Remote, clone
from evaluator.suites.folder import UNPRINTABLE, SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.order import natural
from evaluator.suites.public import PUBLIC_SUITES, SWEBENCH_VERIFIED
from evaluator.suites.settings import apply_settings, read_settings
from evaluator.suites.sources import SourceKind
from evaluator.suites.task_fields import Fields, name_of

_BUILT_IN = {
    "mined": mined.LAYOUT,
    "refactor": refactor.LAYOUT,
    "exercism": exercism.LAYOUT,
    "flat": flat.LAYOUT,
    "json-lines": task_file.LAYOUT,
}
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

    def named(self, typed: str) -> Sequence[Exercise]:
        """The exercise with this id or `task_id`, or those with this name in any language."""
        index = self._by_name
        if found := index.get(typed):
            return found
        language, _, name = typed.partition("/")
        of_that_id = [each for each in index.get(name, ()) if each.language == language]
        return of_that_id or index.get(name_of(typed), ()) or self._of_humanevalpack(typed)

    def _of_humanevalpack(self, task_id: str) -> list[Exercise]:
        language, name = humanevalfix.language_and_name(task_id)
        return [each for each in self._by_name.get(name, ()) if each.language == language]

    @cached_property
    def _by_name(self) -> Mapping[str, Sequence[Exercise]]:
        index = defaultdict(list)
        for exercise in self.exercises:
            index[exercise.name].append(exercise)
        return dict(index)


def load_suite(source: str) -> Suite:
    """Load a folder, a JSON Lines file, a git URL (`URL@REV`) or a suite that has a name."""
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
        case SourceKind.PUBLIC if PUBLIC_SUITES[source] is SWEBENCH_VERIFIED:
            tasks = (swebench.task(Fields(row)) for row in swebench.verified_rows())
            return Suite(source, _in_order(tasks), source)
        case SourceKind.PUBLIC:
            return replace(_cloned(PUBLIC_SUITES[source].source), source=source)
        case SourceKind.GIT:
            return _cloned(source)
        case SourceKind.FOLDER:
            root = _path(source)
            if root.is_file():
                return Suite(root.name, _in_order(task_file.read_tasks(root)), str(root))
            return Suite(root.name, _exercises(root, str(root)), str(root))


def _cloned(url: str) -> Suite:
    remote = Remote.parse(url)
    root, commit = clone(remote)
    source = f"{remote.public_url}@{commit}"
    name = next((n for n, each in PUBLIC_SUITES.items() if each.source == source), remote.name)
    return Suite(name, _exercises(root, source), source)


def _path(source: str) -> Path:
    # Unlike their pathlib twins, these two don't raise on an unknown user or a loop of links.
    root = Path(os.path.realpath(os.path.expanduser(source)))  # noqa: PTH111
    if root.is_dir() or root.is_file():
        return root
    if root.exists():
        raise InputError(f"The suite {source} is neither a folder nor a regular file.", "suite")
    beside = (*root.parent.glob("*/"), *root.parent.glob("*.jsonl*"))
    known = {path.name: str(Path(source).parent / path.name) for path in beside}
    known |= {name: name for name in sources.suite_names()}
    hint = did_you_mean(root.name, known) or _choices()
    raise InputError(f"There is no suite or folder {source}. {hint}", "suite")


def _choices() -> str:
    names = ", ".join(sources.suite_names())
    return f"Give a folder, a git URL or one of: {names}."


def _exercises(root: Path, shown: str) -> tuple[Exercise, ...]:
    folder = SuiteFolder(root)
    settings = read_settings(folder)
    for layout in LAYOUTS.values():
        if exercises := layout.load(folder, settings):
            [(commonest, count)] = Counter(exercise.id for exercise in exercises).most_common(1)
            if count > 1:
                raise InputError(f"{shown} holds {commonest} twice. Rename one.", "suite")
            return _in_order(with_audits(folder, apply_settings(settings, exercises, shown)))
    shapes = "; or ".join(layout.shape for layout in LAYOUTS.values())
    raise InputError(f"No exercises in {shown}. Expected {shapes}.", "suite")


def _in_order(exercises: Iterable[Exercise]) -> tuple[Exercise, ...]:
    return tuple(sorted(exercises, key=lambda exercise: natural(exercise.id)))
