"""Reads SWE-bench's predictions: JSON Lines, a JSON list, or a table by id."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evaluator.attempt import Ending, Patch, Reply
from evaluator.errors import InputError
from evaluator.solvers.replay import TrialKey
from evaluator.suites.json_lines import numbered_lines, parse_object
from evaluator.text import without_surrogates

_EXAMPLE = '{"instance_id": "...", "model_patch": "..."}'


def read_predictions(path: Path) -> dict[TrialKey, tuple[Reply, ...]] | None:
    """None if the file holds something else. Each further patch for a task is the next sample."""
    lines = list(numbered_lines(path, "replies"))
    first = parse_object(lines[0][1]) if lines else {}
    if first is not None and not any("model_patch" in each for each in _tables(first)):
        return None
    if first is None and not any('"model_patch"' in line for _, line in lines):
        return None
    replies: dict[TrialKey, tuple[Reply, ...]] = {}
    samples = Counter[str]()
    for place, row in _rows(path, lines):
        name = row.get("instance_id") if isinstance(row, dict) else None
        if not (isinstance(name, str) and "model_patch" in row):
            raise InputError(f"{path}, {place}: write a prediction like {_EXAMPLE}", "replies")
        # Whatever else a failed agent left there is no patch.
        text = without_surrogates(row["model_patch"]) if isinstance(row["model_patch"], str) else ""
        reply = Reply(text, payload=Patch()) if text.strip() else Reply("", ending=Ending.EMPTY)
        replies[name.strip(), samples[name.strip()]] = (reply,)
        samples[name.strip()] += 1
    return replies


def _tables(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Where a prediction would be, if this is one or a table of them."""
    if {"reply", "solution", "completion"} & value.keys():
        return []
    return [value, *(each for each in value.values() if isinstance(each, dict))]


def _rows(path: Path, lines: list[tuple[int, str]]) -> Iterator[tuple[str, Any]]:
    if "model_patch" in (parse_object(lines[0][1]) or ()):
        return ((f"line {number}", parse_object(line)) for number, line in lines)
    try:
        whole = json.loads("\n".join(line for _, line in lines))
    except (ValueError, RecursionError) as error:
        number = lines[min(getattr(error, "lineno", 1), len(lines)) - 1][0]
        why = getattr(error, "msg", "nested too deeply")
        raise InputError(f"{path}, line {number}: not valid JSON ({why})", "replies") from None
    if not isinstance(whole, dict) or "model_patch" in whole:
        rows = whole if isinstance(whole, list) else [whole]
        return ((f"entry {number}", row) for number, row in enumerate(rows, 1))
    return (
        (repr(name), {"instance_id": name, **row} if isinstance(row, dict) else row)
        for name, row in whole.items()
    )
