"""What a frozen environment does not say of a repository."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Recipe:
    framework: str = "pytest"
    """Or `sympy` or `django`, which have test runners of their own."""
    conda: Sequence[str] = ()
    pip: Sequence[str] = ()
    """These two add to the frozen packages, or replace those of the same name."""
    without: Sequence[str] = ()
    from_pypi: Sequence[str] = ()
    """If given, the only conda packages to install beside Python, as wheels of their versions.
    `CONDA_NAME:PYPI_NAME` where the two differ."""
    version: str = "{}.0"
    """The project's, if git's history would tell it. `{}` is the task's `version`."""
    version_file: str = ""
    fixed: Sequence[str] = ()
    """Patterns of files that run the tests, beyond those of any Python project."""
    tools: Sequence[str] = ()
    """Pinned packages for the next two keys only, in the folder `$TOOLS`."""
    build: str = ""
    """Shell lines that compile the project's extensions in place."""
    setup: str = ""
    """Shell lines that run before the tests, perhaps more than once."""
    unsupported: str = ""
    """What its tasks need that we don't build."""
    versions: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    """Each has `of`, a list of versions, and the keys that differ for those."""

    def at(self, version: str) -> Self:
        special = next((each for each in self.versions if version in each["of"]), {})
        return replace(self, **{key: value for key, value in special.items() if key != "of"})


RECIPES: Mapping[str, Recipe] = {
    name: Recipe(**table)
    for name, table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
"""The repositories of SWE-bench Verified."""
