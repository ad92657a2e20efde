"""Joins the runs that one solver made on several suites."""

from collections import defaultdict
from collections.abc import Sequence

from evaluator.analysis.documents import Document

_INCIDENTAL = (
    *("suite", "exercises", "prompts", "toolchain", "limit", "replies", "regrade_of"),
    *("model", "grader", "version", "sandbox", "aider"),
)
"""Conditions that don't make another solver. The model counts by the name that the run shows."""


def pools(runs: Sequence[Document]) -> list[Document]:
    """Each is shaped as a run, whose id is those of its runs with commas between them."""
    by_solver: dict[object, dict[str, Document]] = defaultdict(dict)
    for run in runs:
        own = frozenset(
            c for c in run["conditions"].items() if c[0].split(".")[0] not in _INCIDENTAL
        )
        wording = repr([run["spec"]["trial"][name] for name in ("system_prefix", "templates")])
        by_solver[run["model"], own, wording][run["id"]] = run
    groups = ([*group.values()] for group in by_solver.values())
    return [_pool(group) for group in groups if _differ_in_exercises(group)]


def _differ_in_exercises(runs: Sequence[Document]) -> bool:
    every = (run["conditions"] for run in runs)
    return len({(each["suite"], each.get("exercises")) for each in every}) > 1


def _pool(runs: Sequence[Document]) -> Document:
    """An exercise that several of the runs have is one exercise, with all their samples."""
    values: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for name, value in run["conditions"].items():
            values[name].add(value)
    return {
        "id": ",".join(run["id"] for run in runs),
        "spec": runs[0]["spec"],
        "conditions": {name: ", ".join(sorted(each)) for name, each in values.items()},
        "summary": {"partial": any(run["summary"]["partial"] for run in runs)},
        "trials": [
            trial | {"exercise": f"{run['conditions']['suite']}:{trial['exercise']}"}
            for run in runs
            for trial in run["trials"]
        ],
    }
