"""One package a language, found by its `LANGUAGE`. What they share is in `evaluator.runners`."""

from collections.abc import Mapping

from evaluator import entry_points
from evaluator.exercise import Exercise, Files
from evaluator.languages.command import Command
from evaluator.languages.language import Language
from evaluator.languages.registry import (
    COMMAND,
    LANGUAGES,
    SWEBENCH,
    detect_project,
    grammar_of,
    project_kinds,
)
from evaluator.languages.swebench import SweBench
from evaluator.runners.runner import Runner

__all__ = [
    "LANGUAGES",
    "RUNNERS",
    "Language",
    "detect_project",
    "grammar_of",
    "project_kinds",
    "repair",
]


def _runners() -> Mapping[str, type[Runner]]:
    found = {name: runner for each in LANGUAGES.values() for name, runner in each.runners.items()}
    return {COMMAND: Command, SWEBENCH: SweBench, **found}


RUNNERS: Mapping[str, type[Runner]] = entry_points.Registry(_runners)


def repair(exercise: Exercise, files: Files) -> tuple[Files, tuple[str, ...]]:
    """The files with the slips of their language put right, and the names of those repairs."""
    language = LANGUAGES.get(exercise.language)
    return language.repair(files) if language and language.repair else (files, ())
