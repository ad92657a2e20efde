"""What `compare` prints."""

from collections.abc import Sequence
from typing import Any

from evaluator_client import v1

from evaluator.analysis.power import FEWEST_TELLING
from evaluator.cli.causes import print_causes
from evaluator.cli.formatting import condition, counted, model_name
from evaluator.cli.scores import print_runs
from evaluator.cli.terminal import add_row, out, print_out, print_wrapped, table

_METHODS = {"mcnemar_exact": "exact McNemar", "paired_resampling": "paired resampling"}
_UNKNOWN_GRADERS = "Neither run recorded its grader. To be sure of the same one, regrade both."


def print_comparisons(
    runs: Sequence[v1.Run], found: dict[str, Any], first_try: bool = False
) -> None:
    print_runs(runs)
    print_causes({run.id: run.summary for run in runs})
    # Beside pooled suites, two runs of different suites are no news.
    pairs = [each for each in found["comparisons"] if each["pairs"] or not found["pooled"]]
    for family in ("comparisons", "pooled"):
        for each in pairs if family == "comparisons" else found[family]:
            sides = [[run for run in runs if run.id in each[side].split(",")] for side in "ab"]
            a, b = (f"{model_name(own[0])} ({each[s]})" for s, own in zip("ab", sides, strict=True))
            title = f"{'Pooled  ' if family == 'pooled' else ''}A: {a}   B: {b}"
            print_out()
            print_wrapped(title + ("   First tries only." if first_try else ""), "bold")
            _print_finding(each, several=len(found[family]) > 1)
            if not any("grader" in r.conditions or r.spec.imported for s in sides for r in s):
                print_wrapped(_UNKNOWN_GRADERS, "yellow")
            _print_conditions(each["conditions"])


def _print_conditions(differing: dict[str, Any]) -> None:
    if differing:
        rows = table(("condition that differs", "A", "B"))
        for name, values in differing.items():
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
        if needed := found["exercises_needed"]:
            print_wrapped(f"About {needed:,} exercises would show one like it, four times in five.")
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
