"""Rows of Aider's leaderboard, with the keys that we measure."""

from collections.abc import Sequence

import yaml

from evaluator.analysis.documents import Document, labelled_title, total

_OUT_OF_ROOM = ("truncated", "reasoning_exhausted", "context_overflow")


def aider_yaml(runs: Sequence[Document]) -> str:
    return "\n".join(
        _warning(run) + yaml.safe_dump([_row(run)], sort_keys=False, width=1000, allow_unicode=True)
        for run in runs
    )


def _warning(run: Document) -> str:
    ungraded = run["summary"]["errors"] + run["summary"]["unfinished"]
    return f"# Partial: the rates leave out ungraded trials ({ungraded}).\n" if ungraded else ""


def _row(run: Document) -> Document:
    summary, conditions, usage = run["summary"], run["conditions"], run["summary"]["usage"]
    graded = [trial for trial in run["trials"] if trial["outcome"] in ("solved", "unsolved")]
    attempts = [attempt for trial in graded for attempt in trial["attempts"]]
    solves = [(n, rate) for n, rate in enumerate(summary["solved_by_attempt"], 1) if rate["total"]]
    seconds, own = total(attempts, "seconds"), run["source"] != "imported"
    started = run["create_time"][:19].replace("T", "-").replace(":", "-")
    edits_known = summary["replies"] or summary["well_formed"]["total"] == len(graded)
    row = {
        "dirname": conditions.get("aider.dirname", f"{started}--{run['id']}"),
        "test_cases": len(graded),
        "model": labelled_title(run),
        "edit_format": conditions.get("edit_format"),
        "editor_model": conditions.get("editor_model"),
        "editor_edit_format": conditions.get("editor_edit_format"),
        "reasoning_effort": conditions.get("reasoning_effort"),
        "thinking_tokens": run["spec"]["model"]["thinking_tokens"],
        **{f"pass_rate_{n}": round(rate["value"] * 100, 1) for n, rate in solves},
        **{f"pass_num_{n}": rate["count"] for n, rate in solves},
        **(_edits(graded) if graded and edits_known else {}),
        "exhausted_context_windows": (
            sum(summary["endings"].get(name, 0) for name in _OUT_OF_ROOM)
            if own and run["source"] not in ("agent", "replies")
            else None
        ),
        "prompt_tokens": usage["prompt_tokens"],
        "completion_tokens": usage["completion_tokens"],
        "test_timeouts": sum(a["verdict"] == "timeout" for a in attempts) if own else None,
        "total_tests": summary["trials"],
        "date": conditions.get("aider.date", run["create_time"][:10]),
        "versions": f"evaluator {conditions['version']}" if own else None,
        "seconds_per_case": seconds and round(seconds / len(graded), 1),
        "total_cost": _cost(run),
    }
    return {key: value for key, value in row.items() if value is not None}


def _cost(run: Document) -> float | None:
    """A sum that misses some replies is not the total."""
    summary = run["summary"]
    cost = None if summary["unpriced_replies"] else summary["usage"]["cost"]
    return cost and round(cost, 4)


def _edits(graded: Sequence[Document]) -> Document:
    """As Aider counts: by trial."""
    malformed = [trial["malformed_replies"] for trial in graded]
    return {
        "percent_cases_well_formed": round(malformed.count(0) / len(graded) * 100, 1),
        "num_malformed_responses": sum(malformed),
        "num_with_malformed_responses": len(graded) - malformed.count(0),
    }
