"""One package a language, found by its `LANGUAGE`. The modules beside them are shared."""

import importlib
import pkgutil
from collections.abc import Mapping

from evaluator import entry_points
from evaluator.exercise import Exercise, Files
from evaluator.languages.command import Command
from evaluator.languages.language import Language
from evaluator.languages.projects import kinds
from evaluator.runners.runner import CompileError, Report, Runner

__all__ = ["LANGUAGES", "RUNNERS", "CompileError", "Language", "Report", "Runner", "repair"]


def _languages() -> Mapping[str, Language]:
    names = [found.name for found in pkgutil.iter_modules(__path__) if found.ispkg]
    languages = {name: importlib.import_module(f"{__name__}.{name}").LANGUAGE for name in names}
    runners = {*_other_runners(), *(name for each in languages.values() for name in each.runners)}
    added = entry_points.load(entry_points.LANGUAGES, Language, names)
    for entry in entry_points.declared(entry_points.LANGUAGES):
        language = languages[entry.name] = added[entry.name]
        if language.name != entry.name:
            raise entry_points.unusable(entry, f"holds a language of another name, {language.name}")
        if taken := runners.intersection(language.runners):
            raise entry_points.unusable(entry, f"has a runner {min(taken)!r}, whose name is taken")
        runners.update(language.runners)
    return languages


def _runners() -> Mapping[str, type[Runner]]:
    found = {name: runner for each in LANGUAGES.values() for name, runner in each.runners.items()}
    return {**_other_runners(), **found}


def _other_runners() -> Mapping[str, type[Runner]]:
    return {"command": Command, **{kind.runner: kind.runner_class for kind in kinds()}}


LANGUAGES: Mapping[str, Language] = entry_points.Registry(_languages)
"""The built-in ones come first."""
RUNNERS: Mapping[str, type[Runner]] = entry_points.Registry(_runners)


def repair(exercise: Exercise, files: Files) -> tuple[Files, tuple[str, ...]]:
    """The files with the slips of their language put right, and the names of those repairs."""
    language = LANGUAGES.get(exercise.language)
    return language.repair(files) if language and language.repair else (files, ())
