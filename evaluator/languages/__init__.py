"""One file a language. A module here is found by its `LANGUAGE` and `RUNNERS`."""

import importlib
import pkgutil
from collections.abc import Mapping

from evaluator.exercise import Exercise, Files
from evaluator.languages.base import Language, Report, Runner

__all__ = ["LANGUAGES", "RUNNERS", "Language", "Report", "Runner", "repair"]

_MODULES = [
    importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
]
LANGUAGES: Mapping[str, Language] = {
    module.LANGUAGE.name: module.LANGUAGE for module in _MODULES if hasattr(module, "LANGUAGE")
}
RUNNERS: Mapping[str, type[Runner]] = {
    name: runner for module in _MODULES for name, runner in getattr(module, "RUNNERS", {}).items()
}


def repair(exercise: Exercise, files: Files) -> tuple[Files, tuple[str, ...]]:
    """The files with the slips of their language put right, and the names of those repairs."""
    language = LANGUAGES.get(exercise.language)
    return language.repair(files) if language and language.repair else (files, ())
