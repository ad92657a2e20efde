"""Runs as `show --json` prints them, which is all that comparisons and exports are made from.

A trial also has `checks`, `first_checks`, `malformed_replies` and `tests_unseen`. In a report or an
export, a run also has `source` (model, baseline, agent, replies, imported or regrade), a `title`
that no other run there has, and the `settings` that tell it from the model's other runs.
"""

from collections.abc import Iterable
from typing import Any

Document = dict[str, Any]


def total(attempts: Iterable[Document], figure: str) -> float | None:
    """None unless some attempt reports the figure."""
    known = [each["usage"][figure] for each in attempts if each["usage"][figure] is not None]
    return sum(known) if known else None


def samples_of(run: Document) -> int:
    return int(run["spec"]["samples"] or 1)


def conditions_of(run: Document) -> dict[str, str]:
    """With the number of samples, which changes how runs are compared."""
    return {**run["conditions"], "samples": str(samples_of(run))}


def standing_attempt(trial: Document) -> Document | None:
    """The last attempt whose tests ran."""
    tested = [each for each in trial["attempts"] if each["verdict"] not in (None, "not_run")]
    return tested[-1] if tested else None


def solving_attempt(trial: Document) -> int | None:
    """The number of the attempt that passed."""
    return next((each["number"] for each in trial["attempts"] if each["verdict"] == "passed"), None)


def flagged_lines(trial: Document) -> list[str]:
    flags = (flag for attempt in trial["attempts"] for flag in attempt["flagged_lines"])
    return [flag_place(each) for each in flags]


def flag_place(flag: Document) -> str:
    """The path is empty where it might give the tests away."""
    return "{name} at {path}:{line}".format_map(flag) if flag["path"] else str(flag["name"])


def flags_of_pass(trial: Document) -> list[Document]:
    """The suspect lines of the solution that passed."""
    passes = (each for each in trial["attempts"] if each["verdict"] == "passed")
    return [flag for each in passes for flag in each["flagged_lines"]]


def task_name(run: Document, trial: Document) -> str:
    several = samples_of(run) > 1
    return f"{trial['exercise']}#{trial['sample']}" if several else str(trial["exercise"])


def labelled_title(run: Document) -> str:
    """For formats with no field for the source. A baseline's name says what it is."""
    plain = run["source"] in ("model", "baseline") or f"({run['source']})" in run["title"]
    return str(run["title"]) if plain else f"{run['title']} ({run['source']})"
