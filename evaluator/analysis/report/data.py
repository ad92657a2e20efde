"""What the page is given: scores to show at once, and transcripts to unpack on a click."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evaluator.analysis.documents import Document, conditions_of, flags_of_pass, solving_attempt
from evaluator.analysis.report.ranking import scopes
from evaluator.suites.order import natural

_RUN_FIELDS = ("id", "model", "title", "settings", "source", "create_time")
_EXERCISE_FIELDS = ("exercise", "language", "tier", "tags")

_Row = dict[int, list[Document]]
"""The trials of one exercise, by the index of their run."""


def overview(runs: Sequence[Document]) -> Document:
    rows = _rows(runs)
    return {
        "runs": [
            {name: run[name] for name in _RUN_FIELDS}
            | {
                "label": run["spec"]["label"],
                "conditions": conditions_of(run),
                "folders": run.get("folders", []),
            }
            for run in runs
        ],
        "scopes": scopes(runs, {name: index for index, name in enumerate(rows)}),
        "exercises": [
            {name: next(iter(row.values()))[0][name] for name in _EXERCISE_FIELDS}
            | {"suite": suite, "folders": (_task(runs, exercise, row) or {}).get("folders", [])}
            | {"cells": {index: [_cell(each) for each in trials] for index, trials in row.items()}}
            for (exercise, suite), row in rows.items()
        ],
    }


def transcripts(runs: Sequence[Document]) -> Iterator[Document]:
    """In the order of the overview's exercises. Runs share a prompt, so a row packs well."""
    for (exercise, _), row in _rows(runs).items():
        trials = {index: [_trial(each) for each in trials] for index, trials in row.items()}
        yield {"task": _task(runs, exercise, row), "trials": trials}


def _task(runs: Sequence[Document], exercise: str, row: _Row) -> Document | None:
    return next(filter(None, (runs[index].get("tasks", {}).get(exercise) for index in row)), None)


def _rows(runs: Sequence[Document]) -> dict[tuple[str, str], _Row]:
    """By exercise and suite, since two suites may give one id to different tasks."""
    rows: dict[tuple[str, str], _Row] = defaultdict(dict)
    for index, run in enumerate(runs):
        for trial in run["trials"]:
            rows[trial["exercise"], run["conditions"]["suite"]].setdefault(index, []).append(trial)
    return {key: rows[key] for key in sorted(rows, key=lambda key: (natural(key[0]), key[1]))}


def _cell(trial: Document) -> Document:
    return {
        "sample": trial["sample"],
        "outcome": trial["outcome"] or "unfinished",
        "attempt": solving_attempt(trial),
        "cause": trial["cause"],
        "checks": trial["checks"],
        "flags": flags_of_pass(trial),
    }


def _trial(trial: Document) -> Document:
    attempts = [_attempt(each, retry=index > 0) for index, each in enumerate(trial["attempts"])]
    return {"error": trial["error"], "note": trial["note"], "attempts": attempts}


def _attempt(attempt: Document, retry: bool) -> Document:
    if not (told := attempt["transcript"]):
        return attempt
    edit, verdict = told["edit"] or {}, told["verdict"] or {}
    shown = {
        # A retry repeats the conversation so far.
        "prompt": told["prompt"][-1:] if retry else told["prompt"],
        **{name: told["reply"][name] for name in ("text", "reasoning", "dropped", "steps")},
        **{name: edit.get(name) for name in ("diff", "error")},
        **{name: verdict.get(name) for name in ("output", "broken", "left_out")},
        "missed": [case for case in verdict.get("cases", ()) if case["outcome"] != "passed"],
    }
    return attempt | {"transcript": shown}
