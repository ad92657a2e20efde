"""Readies runs for a report or an export, which other people will read."""

import re
from collections import Counter
from collections.abc import Sequence

from evaluator.analysis.documents import Document
from evaluator.analysis.hiding import without_tests

_URL_SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*")


def prepare(runs: Sequence[Document], hide_tests: bool) -> None:
    """Gives each run its `source` and `title`, and removes what must not be published."""
    for run in runs:
        run["source"] = _source(run)
    for run, title in zip(runs, _titles(runs), strict=True):
        run["title"] = title
        # An address may hold a password or a key.
        for name, value in run["conditions"].items():
            if name in ("api_base", "editor_api_base", "suite") and "://" in value:
                run["conditions"][name] = _URL_SECRETS.sub("", value)
        if hide_tests:
            run.update(without_tests(run))


def _source(run: Document) -> str:
    given = run["spec"] | {"baseline": run["baseline"]}
    sources = ("imported", "regrade", "replies", "agent", "baseline")
    return next((name for name in sources if given[name]), "model")


def _titles(runs: Sequence[Document]) -> list[str]:
    """Each run's model, with what it takes to tell it from the others."""
    names = [run["model"] for run in runs]
    facts = [
        (
            "" if "://" in (suite := run["conditions"].get("suite", "")) else suite,
            run["conditions"].get("editor_edit_format") or run["conditions"].get("edit_format", ""),
            run["spec"]["label"],
            run["source"].removeprefix("model"),
            run["id"],
        )
        for run in runs
    ]
    # Exports and the report add a source in parentheses, unless the title has it so already.
    forms = ("{} · {}", "{} · {}", "{} · {}", "{} ({})", "{} · {}")
    for form, column in zip(forms, zip(*facts, strict=True), strict=False):
        variants = Counter(name for name, _ in set(zip(names, column, strict=True)))
        names = [
            form.format(name, fact) if fact and variants[name] > 1 else name
            for name, fact in zip(names, column, strict=True)
        ]
    return names
