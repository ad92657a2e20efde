"""Runs compiled test programs, one after another."""

from collections.abc import Callable, Mapping

from evaluator.runners.runner import Report, merge
from evaluator.sandbox import Sandbox

_CHANGED = Report((), "", suspicions=("It changed another test program.",))


def run_in_turn(sandbox: Sandbox, runs: Mapping[str, Callable[[], Report]]) -> Report:
    """`runs` has the call that runs each program, by its path. The solution's code in one of them
    could replace the next with a forger, which would be handed the report's key."""
    built = {path: sandbox.checksum(path) for path in list(runs)[1:]}
    reports = []
    for path, run in runs.items():
        if path in built and sandbox.checksum(path) != built[path]:
            reports.append(_CHANGED)
        reports.append(run())
    return merge(reports)
