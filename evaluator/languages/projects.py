"""Tells which kind of project a folder holds."""

import importlib
import importlib.util
import pkgutil
from functools import cache
from pathlib import Path

from evaluator.errors import InputError
from evaluator.runners.project import Project, ProjectFiles


def detect(files: ProjectFiles) -> Project:
    """Of several kinds in one repository, the one with tests and the most source code."""
    found = [kind(files) for kind in kinds() if any(name in files for name in kind.markers)]
    if not found:
        markers = ", ".join(kind.markers[0] for kind in kinds())
        raise InputError(
            f"The project's top folder has none of {markers}. "
            "Name the folder that has one, or write a suite with a `[test]` command of its own."
        )
    return max(found, key=lambda p: (bool(p.test_files), sum(map(len, p.source.values()))))


@cache
def kinds() -> tuple[type[Project], ...]:
    packages = [each.name for each in pkgutil.iter_modules([Path(__file__).parent]) if each.ispkg]
    names = [f"{__package__}.{package}.project" for package in packages]
    modules = [importlib.import_module(name) for name in names if importlib.util.find_spec(name)]
    return tuple(kind for module in modules for kind in module.PROJECTS)
