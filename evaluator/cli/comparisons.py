"""What `compare` prints."""

from collections.abc import Sequence
from typing import Any

from evaluator_client import Client, to_dict, v1

from evaluator.analysis.comparison import FEWEST_TELLING
from evaluator.cli.causes import print_causes
from evaluator.cli.formatting import condition, counted, model_name
from evaluator.cli.scores import print_runs
from evaluator.cli.terminal import add_row, out, print_out, print_wrapped, table

_METHODS = {"mcnemar_exact": "exact McNemar", "paired_resampling": "paired resampling"}
_UNKNOWN_GRADERS = "Neither run recorded its grader. To be sure of the same one, regrade both."


def comparisons(client: Client, runs: Sequence[v1.Run]) -> list[dict[str, Any]]:
    """Every pair of runs, in the order given."""
    return [to_dict(each) for each in client.compare_runs(run.id for run in runs)]


def print_comparisons(runs: Sequence[v1.Run], found: Sequence[dict[str, Any]]) -> None:
    print_runs(runs)
    print_causes({run.id: run.summary for run in runs})
    names = {run.id: f"{model_name(run)} ({run.id})" for run in runs}
    unknown = {run.id for run in runs if not ("grader" in run.conditions or run.spec.imported)}
    for each in found:
        print_out()
        print_wrapped(f"A: {names[each['a']]}   B: {names[each['b']]}", "bold")
        _print_finding(each, several=len(found) > 1)
        if {each["a"], each["b"]} <= unknown:
            print_wrapped(_UNKNOWN_GRADERS, "yellow")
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
