"""Readies runs for a report or an export, which other people will read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from evaluator.analysis.documents import Document, conditions_of
from evaluator.analysis.hiding import without_tests

_URL_SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*")
_NOT_IN_A_NAME = re.compile(
    r"(model|suite|exercises|version|grader|sandbox|regrade_of|replies|(editor_)?edit_format)\Z"
    r"|(toolchain|limit|server|stated|aider)\."
)
"""Conditions that a title has already, or that the user did not choose."""
_LONGEST_VALUE = 24


def prepare(runs: Sequence[Document], hide_tests: bool) -> None:
    """Gives each run its `source`, `title` and `settings`, and removes what must not be public."""
    for run in runs:
        run["source"] = _source(run)
        # An address may hold a password or a key.
        for name, value in run["conditions"].items():
            if name in ("api_base", "editor_api_base", "suite") and "://" in value:
                run["conditions"][name] = _URL_SECRETS.sub("", value)
    for run, settings in zip(runs, _telling_settings(runs), strict=True):
        run["settings"] = settings
    for run, title in zip(runs, _titles(runs), strict=True):
        run["title"] = title
        if hide_tests:
            run.update(without_tests(run))


def _source(run: Document) -> str:
    given = run["spec"] | {"baseline": run["baseline"]}
    sources = ("imported", "regrade", "replies", "agent", "baseline")
    return next((name for name in sources if given[name]), "model")


def _edit_format(run: Document) -> str:
    conditions = run["conditions"]
    return str(conditions.get("editor_edit_format") or conditions.get("edit_format", ""))


def _telling_settings(runs: Sequence[Document]) -> Iterator[str]:
    """For each run, the settings in which it differs from runs of its model, suite and format."""
    kinds = [
        (run["model"], run["source"], run["conditions"].get("suite"), _edit_format(run))
        for run in runs
    ]
    for run, kind in zip(runs, kinds, strict=True):
        peers = [conditions_of(each) for each, its in zip(runs, kinds, strict=True) if its == kind]
        yield ", ".join(
            f"{name.removeprefix('param.').replace('_', ' ')} {_shortened(value)}"
            for name, value in sorted(conditions_of(run).items())
            if not _NOT_IN_A_NAME.match(name) and any(peer.get(name) != value for peer in peers)
        )


def _shortened(value: str) -> str:
    if re.fullmatch("[0-9a-f]{64}", value):
        return value[:6]
    return value if len(value) <= _LONGEST_VALUE else f"…{value[-_LONGEST_VALUE:]}"


def _titles(runs: Sequence[Document]) -> list[str]:
    """Each run's model, with what it takes to tell it from the others."""
    names = [run["model"] for run in runs]
    facts = [
        (
            "" if "://" in (suite := run["conditions"].get("suite", "")) else suite,
            _edit_format(run),
            run["spec"]["label"],
            run["settings"],
            run["source"].removeprefix("model"),
            run["id"],
        )
        for run in runs
    ]
    # Exports and the report add a source in parentheses, unless the title has it so already.
    forms = (*["{} · {}"] * 4, "{} ({})", "{} · {}")
    for form, column in zip(forms, zip(*facts, strict=True), strict=False):
        variants = Counter(name for name, _ in set(zip(names, column, strict=True)))
        names = [
            form.format(name, fact) if fact and variants[name] > 1 else name
            for name, fact in zip(names, column, strict=True)
        ]
    return names
