"""What `compare` finds and prints."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from evaluator_client import Client, v1

from evaluator.analysis.comparison import FEWEST_TELLING, LEVEL, adjusted, compare
from evaluator.cli.causes import print_causes
from evaluator.cli.formatting import condition, counted, model_name
from evaluator.cli.pairing import differing_conditions, outcomes
from evaluator.cli.scores import print_runs
from evaluator.cli.terminal import add_row, out, print_out, print_wrapped, table

_METHODS = {"mcnemar_exact": "exact McNemar", "paired_resampling": "paired resampling"}


def comparisons(client: Client, runs: Sequence[v1.Run]) -> list[dict[str, Any]]:
    """Every pair of runs, in the order given."""
    solved = {run.id: outcomes(client.list_trials(run.id)) for run in runs}
    pairs = list(combinations(runs, 2))
    found = [compare(solved[a.id], solved[b.id]) for a, b in pairs]
    corrected = adjusted([each.p_value for each in found])
    return [
        {
            "a": a.id,
            "b": b.id,
            "pairs": each.pairs,
            "only_a": len(each.won),
            "only_b": len(each.lost),
            "difference": each.difference,
            "p_value": each.p_value,
            "adjusted_p_value": p,
            "significant": p is not None and p < LEVEL,
            **{name: getattr(each, name) for name in ("method", "rate_a", "rate_b", "low", "high")},
            "won": list(each.won),
            "lost": list(each.lost),
            "unpaired": len(solved[a.id].keys() ^ solved[b.id].keys()),
            "partial": a.summary.partial or b.summary.partial,
            "conditions": {n: {"a": x, "b": y} for n, (x, y) in differing_conditions(a, b).items()},
        }
        for (a, b), each, p in zip(pairs, found, corrected, strict=True)
    ]


def print_comparisons(runs: Sequence[v1.Run], found: Sequence[dict[str, Any]]) -> None:
    print_runs(runs)
    print_causes({run.id: run.summary for run in runs})
    names = {run.id: f"{model_name(run)} ({run.id})" for run in runs}
    for each in found:
        print_out()
        print_wrapped(f"A: {names[each['a']]}   B: {names[each['b']]}", "bold")
        _print_finding(each, several=len(found) > 1)
        if each["conditions"]:
            rows = table(("condition that differs", "A", "B"))
            for name, values in each["conditions"].items():
                add_row(rows, name, *(condition(name, value) for value in values.values()))
            print_out()
            out.print(rows)


def _print_finding(found: dict[str, Any], several: bool) -> None:
    if not found["pairs"]:
        print_wrapped(
            "No exercise was graded in both runs, so there is nothing to compare.", "yellow"
        )
        return
    spread = ""
    if found["low"] is not None:
        spread = f" (95% interval {found['low'] * 100:+.1f} to {found['high'] * 100:+.1f})"
    print_wrapped(
        f"On {counted(found['pairs'], 'shared exercise')} A solved {found['rate_a']:.1%} and "
        f"B {found['rate_b']:.1%}: {found['difference'] * 100:+.1f} points{spread}."
    )
    test = f"{_METHODS[found['method']]}, p = {found['p_value']:.2g}"
    if several:
        test += f"; {found['adjusted_p_value']:.2g} adjusted for several comparisons"
    if found["significant"]:
        better = "A" if found["difference"] > 0 else "B"
        print_wrapped(f"{better} is better, by more than noise would explain ({test}).", "green")
    else:
        print_wrapped(f"The difference is within noise ({test}).", "cyan")
        if found["only_a"] + found["only_b"] < FEWEST_TELLING:
            print_wrapped(
                f"It takes {FEWEST_TELLING} exercises with different results to show a difference."
            )
    for side, key in (("A", "won"), ("B", "lost")):
        if found[key]:
            print_wrapped(f"{side} won {len(found[key])}: {', '.join(found[key])}")
    if found["unpaired"]:
        print_wrapped(
            f"Left out: {counted(found['unpaired'], 'exercise')} graded in one run only.", "yellow"
        )
    if found["partial"]:
        print_wrapped(
            "Partial: errors and unfinished trials are left out, which may favour a run.", "yellow"
        )
