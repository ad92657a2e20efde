"""A suite in one JSON Lines or Parquet file: a task a row, in our fields or a public suite's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.suites import humaneval, humanevalfix, own_task, swebench
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.json_lines import numbered_lines, parse_object
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.parquet import read_rows
from evaluator.suites.public import PUBLIC_SUITES
from evaluator.suites.settings import SuiteSettings
from evaluator.suites.task_fields import FieldError, Fields


def read_tasks(path: Path) -> list[Exercise]:
    exercises, lines = [], dict[str, int]()
    for number, exercise in _exercises(path):
        if (first := lines.setdefault(exercise.id, number)) != number:
            problem = f"line {first} has the id {exercise.id} too. Rename one"
            raise _at(path, number, problem)
        exercises.append(exercise)
    if not exercises:
        raise InputError(f"{path} holds no tasks. Write one JSON object a line.", "suite")
    return exercises


def _exercises(path: Path) -> Iterator[tuple[int, Exercise]]:
    for number, row, line in _rows(path):
        try:
            yield number, _exercise(row, line)
        except FieldError as error:
            raise _at(path, number, str(error)) from None


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any], str]]:
    if path.suffix.lower() == ".parquet":
        yield from ((n, row, json.dumps(row)) for n, row in enumerate(read_rows(path), 1))
        return
    for number, line in numbered_lines(path, "suite"):
        if (row := parse_object(line)) is None:
            raise _at(
                path, number, "not a JSON object. Give a folder, or a file of one task a line"
            )
        yield number, row, line


def _exercise(row: dict[str, Any], line: str) -> Exercise:
    fields = Fields(row)
    if "instance_id" in row and "stub" not in row:
        return swebench.task(fields)
    if "task_id" not in row and "entry_point" not in row:
        return own_task.exercise(fields)
    if "buggy_solution" in row:
        return humanevalfix.exercise(fields)
    if "plus_input" in row:
        return humaneval.plus_exercise(fields, line)
    return humaneval.exercise(fields)


def _at(path: Path, number: int, problem: str) -> InputError:
    return InputError(f"{path}, line {number}: {problem}.", "suite")


def _load_clone(suite: SuiteFolder, settings: SuiteSettings) -> list[Exercise]:
    patterns = filter(None, (each.task_files for each in PUBLIC_SUITES.values()))
    files = [path for pattern in patterns for path in sorted(suite.root.glob(pattern))]
    return [exercise for path in files for exercise in read_tasks(suite.inside(path))]


LAYOUT = SuiteLayout(shape="a clone of a public suite in JSON Lines", load=_load_clone)
