"""Readies runs for a report or an export, which other people will read."""

import re
from collections import Counter
from collections.abc import Sequence

from evaluator.analysis.documents import Document

LEFT_OUT = "(left out, since it may quote the hidden tests)"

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
            _hide_tests(run)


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


def _hide_tests(run: Document) -> None:
    """Removes the tests' names and output, and all that was said once a solver had seen them."""
    run["error"] = run["error"] and LEFT_OUT
    for trial in run["trials"]:
        trial["error"] = trial["error"] and LEFT_OUT
        trial["note"] = ""
        attempts = trial["attempts"]
        tested = (i for i, each in enumerate(attempts) if each["verdict"] != "not_run")
        informed = attempts[next(tested, len(attempts)) + 1 :]
        # A flagged line may be a copy of a test's.
        copied = {flag["text"].strip() for each in informed for flag in each["flagged_lines"]}
        for attempt in attempts:
            _hide_verdict(attempt)
        for attempt in informed:
            if attempt["transcript"]:
                _hide_conversation(attempt["transcript"], copied - {""})


def _hide_verdict(attempt: Document) -> None:
    for flag in attempt["flagged_lines"]:
        flag["text"] = LEFT_OUT
    if told := attempt["transcript"]:
        told["feedback"] = ""
        if told["verdict"]:
            lists = ("cases", "fixed", "broken", "left_out", "flags")
            told["verdict"] |= {name: [] for name in lists} | {"output": ""}


def _hide_conversation(told: Document, flagged: set[str]) -> None:
    """Leaves only the code, without its flagged lines."""
    told["prompt"] = [{"role": "user", "content": LEFT_OUT}]
    told["reply"] |= {"text": LEFT_OUT, "reasoning": "", "steps": [], "dropped": []}
    if edit := told["edit"]:
        edit |= {
            "error": edit["error"] and LEFT_OUT,
            "tool_calls": [],
            "diff": _without(flagged, edit["diff"]),
            "files": {path: _without(flagged, text) for path, text in edit["files"].items()},
        }


def _without(flagged: set[str], code: str) -> str:
    # A flag may hold only the start of a long line, so the rest of the line goes too.
    for text in sorted(flagged, key=len, reverse=True):
        code = re.sub(re.escape(text) + r"[^\r\n]*", LEFT_OUT, code)
    return code
