"""Finds the languages, and which of them a file or a project is in."""

import importlib
import pkgutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from evaluator import entry_points
from evaluator.errors import InputError
from evaluator.languages.language import Language
from evaluator.runners.grammar import Grammar
from evaluator.runners.project import Project, ProjectFiles

COMMAND, SWEBENCH = "command", "swebench"
"""The runners that are no language's."""


def _languages() -> Mapping[str, Language]:
    names = [found.name for found in pkgutil.iter_modules([Path(__file__).parent]) if found.ispkg]
    languages = {n: importlib.import_module(f"{__package__}.{n}").LANGUAGE for n in names}
    runners = {COMMAND, SWEBENCH, *(name for each in languages.values() for name in each.runners)}
    added = entry_points.load(entry_points.LANGUAGES, Language, names)
    for entry in entry_points.declared(entry_points.LANGUAGES):
        language = languages[entry.name] = added[entry.name]
        if language.name != entry.name:
            raise entry_points.unusable(entry, f"holds a language of another name, {language.name}")
        if taken := runners.intersection(language.runners):
            raise entry_points.unusable(entry, f"has a runner {min(taken)!r}, whose name is taken")
        runners.update(language.runners)
    return languages


LANGUAGES: Mapping[str, Language] = entry_points.Registry(_languages)
"""The built-in ones come first."""


def grammar_of(path: str) -> Grammar | None:
    suffix = PurePosixPath(path).suffix
    grammars = (each.grammar for each in LANGUAGES.values())
    return next((each for each in grammars if each and suffix in each.suffixes), None)


def project_kinds() -> list[type[Project]]:
    return [kind for language in LANGUAGES.values() for kind in language.projects]


def detect_project(files: ProjectFiles) -> Project:
    """Of several kinds in one repository, the one with tests and the most source code."""
    found = [kind(files) for kind in project_kinds() if any(name in files for name in kind.markers)]
    if not found:
        markers = ", ".join(kind.markers[0] for kind in project_kinds())
        raise InputError(
            f"The project's top folder has none of {markers}. "
            "Name the folder that has one, or write a suite with a `[test]` command of its own."
        )
    return max(found, key=lambda p: (bool(p.test_files), sum(map(len, p.source.values()))))
