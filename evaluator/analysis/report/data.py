"""What the page is given: scores to show at once, and transcripts to unpack on a click."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evaluator.analysis.comparison import compare_runs, with_significance
from evaluator.analysis.documents import Document
from evaluator.suites.order import natural

_RUN_FIELDS = (
    "id",
    "model",
    "title",
    "source",
    "create_time",
    "summary",
    "breakdown",
    "conditions",
)
_EXERCISE_FIELDS = ("exercise", "language", "tier", "tags")

_Row = dict[int, list[Document]]
"""The trials of one exercise, by the index of their run."""


def overview(runs: Sequence[Document]) -> Document:
    standings = _standings(runs)
    return {
        "runs": [
            {name: run[name] for name in _RUN_FIELDS}
            | {"label": run["spec"]["label"], "standing": standings.get(run["id"])}
            for run in runs
        ],
        "exercises": [
            {name: next(iter(row.values()))[0][name] for name in _EXERCISE_FIELDS}
            | {"stub_passes": any(each["stub_passes"] for cell in row.values() for each in cell)}
            | {"cells": {index: [_cell(each) for each in trials] for index, trials in row.items()}}
            for row in _rows(runs)
        ],
    }


def transcripts(runs: Sequence[Document]) -> Iterator[_Row]:
    """In the order of the overview's exercises. Runs share a prompt, so a row packs well."""
    for row in _rows(runs):
        yield {index: [_story(each) for each in trials] for index, trials in row.items()}


def _rows(runs: Sequence[Document]) -> list[_Row]:
    rows: dict[str, _Row] = defaultdict(dict)
    for index, run in enumerate(runs):
        for trial in run["trials"]:
            rows[trial["exercise"]].setdefault(index, []).append(trial)
    return [rows[name] for name in sorted(rows, key=natural)]


def _cell(trial: Document) -> Document:
    passed = (each["number"] for each in trial["attempts"] if each["verdict"] == "passed")
    return {
        "outcome": trial["outcome"] or "unfinished",
        "attempt": next(passed, None),
        "cause": trial["cause"],
        "checks": trial["checks"],
    }


def _story(trial: Document) -> Document:
    attempts = [_turn(each, retry=index > 0) for index, each in enumerate(trial["attempts"])]
    return {name: trial[name] for name in ("sample", "error", "note")} | {"attempts": attempts}


def _turn(attempt: Document, retry: bool) -> Document:
    if not (told := attempt["transcript"]):
        return attempt
    edit, verdict = told["edit"] or {}, told["verdict"] or {}
    shown = {
        # A retry repeats the conversation so far.
        "prompt": told["prompt"][-1:] if retry else told["prompt"],
        **{name: told["reply"][name] for name in ("text", "reasoning", "dropped")},
        **{name: edit.get(name) for name in ("diff", "error")},
        **{name: verdict.get(name) for name in ("output", "broken")},
        "missed": [
            f"{case['outcome']}: {case['name']}"
            for case in verdict.get("cases", ())
            if case["outcome"] != "passed"
        ],
    }
    return attempt | {"transcript": shown}


def _standings(runs: Sequence[Document]) -> dict[str, Document]:
    """Each run against the best of its suite."""
    suites = defaultdict(list)
    for run in runs:
        if run["summary"]["solve_rate"] is not None:
            suites[run["conditions"]["suite"]].append(run)
    standings = {}
    for group in suites.values():
        best, *others = sorted(group, key=_assured_rate, reverse=True)
        for each in with_significance([compare_runs(run, best) for run in others]):
            if each.pairs:
                standings[each.a] = {
                    "pairs": each.pairs,
                    "difference": each.difference,
                    "p": each.adjusted_p_value,
                    "significant": each.significant,
                }
    return standings


def _assured_rate(run: Document) -> float:
    """What the page ranks by: a partial run cannot lead by luck."""
    return float(run["summary"]["solved"] / run["summary"]["trials"])
