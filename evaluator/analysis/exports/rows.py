"""One line for each trial: TSV, CSV and JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Sequence

from evaluator.analysis.documents import (
    Document,
    flagged_lines,
    labelled_title,
    solving_attempt,
    standing_attempt,
    task_name,
    total,
)
from evaluator.analysis.text import visible

_RESULTS = {"solved": "PASS", "unsolved": "FAIL", "error": "ERROR", None: "UNFINISHED"}
_SUMMED = ("prompt_tokens", "completion_tokens", "reasoning_tokens", "cost", "seconds", "steps")
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def tsv_table(runs: Sequence[Document]) -> str:
    return _table((_brief(run, trial) for run in runs for trial in run["trials"]), "\t")


def csv_table(runs: Sequence[Document]) -> str:
    return _table((_full(run, trial) for run in runs for trial in run["trials"]), ",")


def json_lines(runs: Sequence[Document]) -> str:
    lines = []
    for run in runs:
        for trial in run["trials"]:
            attempts = [_measured(run, each) for each in trial["attempts"]]
            lines.append(json.dumps(_known(_full(run, trial)) | {"attempts": attempts}) + "\n")
    return "".join(lines)


def _brief(run: Document, trial: Document) -> Document:
    attempts, result = trial["attempts"], _RESULTS[trial["outcome"]]
    counts = trial["checks"] if trial["outcome"] in ("solved", "unsolved") else None
    speed, seconds = _speed(attempts), total(attempts, "seconds")
    return {
        "model": labelled_title(run),
        "task": task_name(run, trial),
        "tg_tps": speed and round(speed, 1),
        "wall_s": seconds and round(seconds, 2),
        "tokens": total(attempts, "completion_tokens"),
        "result": f"{result} {counts[0]}/{counts[1]}" if counts else result,
    }


def _full(run: Document, trial: Document) -> Document:
    attempts, standing = trial["attempts"], standing_attempt(trial) or {}
    passed, expected = trial["checks"] or (None, None)
    # Only repo tasks measure these two, and a count of 0 cannot tell.
    repo = run["summary"]["tests_fixed"] or run["summary"]["tests_broken"]
    return {
        "run": run["id"],
        "model": run["model"],
        "source": run["source"],
        "label": run["spec"]["label"] or None,
        **{name: run["conditions"].get(name) for name in ("suite", "edit_format")},
        **{name: trial[name] for name in ("exercise", "language", "tier", "sample", "outcome")},
        "tags": " ".join(trial["tags"]) or None,
        "cause": trial["cause"],
        "solved_at_attempt": solving_attempt(trial),
        "first_tests_passed": (trial["first_checks"] or (None,))[0],
        "tests_passed": passed,
        "tests_total": expected,
        **{name: standing.get(name) if repo else None for name in ("tests_fixed", "tests_broken")},
        "repairs": " ".join(sorted({name for a in attempts for name in a["repairs"]})) or None,
        **{name: total(attempts, name) for name in _SUMMED},
        "tokens_per_second": _speed(attempts),
        "error": trial["error"],
        "flags": "; ".join(flagged_lines(trial)) or None,
    }


def _speed(attempts: Iterable[Document]) -> float | None:
    figures = ((a["usage"]["completion_tokens"], a["usage"]["tokens_per_second"]) for a in attempts)
    timed = [(tokens, tokens / speed) for tokens, speed in figures if tokens and speed]
    return sum(tokens for tokens, _ in timed) / sum(took for _, took in timed) if timed else None


def _measured(run: Document, attempt: Document) -> Document:
    if run["source"] == "imported":
        return {name: attempt[name] for name in ("number", "verdict")}
    return _known(attempt | {"usage": _known(attempt["usage"])})


def _known(values: Document) -> Document:
    return {name: value for name, value in values.items() if value is not None}


def _table(rows: Iterable[Document], delimiter: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    for index, row in enumerate(rows):
        if not index:
            writer.writerow(row)
        writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in row.values())
    return text.getvalue()


def _inert(cell: str) -> str:
    """One line that no spreadsheet takes for a formula."""
    line = " ".join(visible(cell).split())
    return f"'{line}" if line.startswith(_FORMULA_STARTS) else line
