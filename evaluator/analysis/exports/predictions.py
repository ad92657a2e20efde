"""A run as the predictions that SWE-bench's harness takes."""

import json
from collections.abc import Sequence

from evaluator.analysis.documents import Document
from evaluator.errors import InputError


def predictions(runs: Sequence[Document]) -> str:
    """Of each task's first sample. A task that was never attempted has no line."""
    if len(runs) != 1:
        raise InputError("A predictions file holds one run. Export each by itself.", "format")
    rows = (
        {
            "instance_id": trial["exercise"].partition("/")[2],
            "model_name_or_path": runs[0]["model"],
            "model_patch": _patch(trial),
        }
        for trial in runs[0]["trials"]
        if trial["sample"] == 0 and trial["attempts"]
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def _patch(trial: Document) -> str:
    """Each attempt went on from the one before, and git applies their diffs in turn."""
    edits = (
        attempt["transcript"]["edit"] for attempt in trial["attempts"] if attempt["transcript"]
    )
    return "".join(edit["diff"] for edit in edits if edit)
