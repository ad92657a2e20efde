"""Which versions of its runtime a project's developers use."""

import re
from collections.abc import Iterable

from evaluator.runners.project import Project, matches

_WORKFLOWS = (".github/workflows/*.yml", ".github/workflows/*.yaml")


def versions_in_use(project: Project, tool: str, files: Iterable[str], version: str) -> list[str]:
    """From the first of these version `files` that names one, else from asdf's or mise's file,
    else from GitHub's workflows. `version` is the pattern of as much of one as matters."""
    number = re.compile(rf"(?<![\d.])(?:{version})(?!\d)")
    named = re.compile(rf"(?m)^{tool}(?:js)?[ =]+(.*)")
    # A value on the key's line, or a list below it.
    key = re.compile(rf"""(?m)^[ \t-]*{tool}(?:[-_]versions?)?:(.*(?:\n[ \t]*- ['"]?\d.*)*)""")
    workflows = "\n".join(project.text(path) for path in project.files if matches(path, _WORKFLOWS))
    values = key.findall(workflows)
    for text in (
        *map(project.text, files),
        *(" ".join(named.findall(project.text(path))) for path in (".tool-versions", "mise.toml")),
        # A matrix is what the tests run on. Another job may have been left on an older version.
        "\n".join(value for value in values if value.lstrip(" \t").startswith(("[", "\n"))),
        "\n".join(values),
    ):
        if found := number.findall(re.sub("#.*", "", text)):
            return found
    return []
