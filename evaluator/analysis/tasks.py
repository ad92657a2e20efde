"""An exercise as a reader reviews it, beside the answers."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from difflib import unified_diff
from posixpath import dirname

from evaluator.analysis.documents import Document
from evaluator.edits.document import split_lines
from evaluator.exercise import Exercise
from evaluator.project_task import ProjectTask


def reference_diff(exercise: Exercise) -> str:
    """To be read, not applied. Empty if there is no reference."""
    before, after = exercise.stub, exercise.reference or {}
    lines: list[str] = []
    for path in _changed_paths(exercise):
        old, new = (split_lines(side.get(path, "")) for side in (before, after))
        lines += (f"diff a/{path} b/{path}", *unified_diff(old, new, f"a/{path}", f"b/{path}"))
    return "".join(line.rstrip("\r\n") + "\n" for line in lines)


def task_documents(exercises: Iterable[Exercise]) -> Document:
    """A run's `tasks`, by id, and the `folders` of its project that hold source files."""
    every = list(exercises)
    projects = [each for each in every if isinstance(each, ProjectTask)]
    # Each task has the project as it then was. One of them will do for its layout.
    sources = (path for each in projects[:1] for path in each.support if each.may_write(path))
    return {"tasks": {each.id: _task(each) for each in every}, "folders": _folders(sources)}


def _task(exercise: Exercise) -> Document:
    is_project = isinstance(exercise, ProjectTask)
    return {
        "instructions": exercise.instructions,
        "reference": reference_diff(exercise),
        "findings": exercise.audit and [asdict(each) for each in exercise.audit.findings],
        "left_out": list(exercise.left_out or ()),
        "folders": _folders(_changed_paths(exercise)) if is_project else [],
    }


def _changed_paths(exercise: Exercise) -> Iterator[str]:
    before, after = exercise.stub, exercise.reference or exercise.stub
    return (path for path in sorted({*before, *after}) if before.get(path) != after.get(path))


def _folders(paths: Iterable[str]) -> list[str]:
    return sorted({dirname(path) or "." for path in paths})
