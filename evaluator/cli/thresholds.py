"""`--fail-under` and `--baseline`: scores that fail a CI job.

A trial that is an error or unfinished counts against the run, so that no gate passes by luck.
"""

from collections.abc import Sequence

import typer
from evaluator_client import Client, v1

from evaluator.analysis.power import FEWEST_TELLING
from evaluator.cli.exits import ExitCode
from evaluator.cli.formatting import counted
from evaluator.cli.terminal import err, print_wrapped
from evaluator.errors import InputError


def check_options(client: Client, fail_under: float | None, baseline: str | None) -> None:
    """Call it before a run starts, so that a slip costs nothing."""
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under is {fail_under:g}. Give a rate from 0 to 1, such as 0.8.")
    if baseline is None:
        return
    if not baseline.strip():
        raise InputError("--baseline is empty. Give a run's id; `evaluator list` shows them.")
    run = client.get_run(baseline)
    if run.state in (v1.STATE_QUEUED, v1.STATE_RUNNING):
        raise InputError(f"The baseline {run.id} is still running. Wait for it, or name another.")
    if not run.summary.HasField("solve_rate"):
        raise InputError(f"The baseline {run.id} has no graded trial. Name another run.")
    # The server may show a run's score and yet refuse to compare it.
    client.compare_runs([run.id, run.id])


def enforce(
    client: Client, runs: Sequence[v1.Run], fail_under: float | None, baseline: str | None
) -> None:
    """Tells of each gate on stderr, and raises `typer.Exit(3)` if any run fails one."""
    verdicts = []
    for run in runs:
        if fail_under is not None:
            verdicts.append(_floor(run, fail_under))
        if baseline is not None:
            verdicts.append(_drop(client, run, client.get_run(baseline)))
    for passed, why in verdicts:
        result, style = ("passed", "green") if passed else ("failed", "bold red")
        print_wrapped(f"Gate {result}: {why}", style, to=err)
    if not all(passed for passed, _ in verdicts):
        raise typer.Exit(ExitCode.GATE_FAILED)


def _floor(run: v1.Run, least: float) -> tuple[bool, str]:
    summary = run.summary
    if not summary.HasField("solve_rate"):
        return False, f"run {run.id} has no graded trial."
    rate = summary.solved / summary.trials
    passed = rate >= least
    return passed, (
        f"run {run.id} solved {summary.solved} of {summary.trials} ({rate:.1%}), "
        f"{'at least' if passed else 'under'} {least * 100:g}%.{_open_trials(run, 'unsolved')}"
    )


def _drop(client: Client, run: v1.Run, baseline: v1.Run) -> tuple[bool, str]:
    if not run.summary.HasField("solve_rate"):
        return False, f"run {run.id} has no graded trial."
    [found] = client.compare_runs([run.id, baseline.id], worst_case=True)
    if not found.pairs:
        return False, f"run {run.id} shares no exercise with the baseline {baseline.id}."
    dropped = found.significant and found.difference < 0
    why = (
        f"run {run.id} shows {'a' if dropped else 'no'} significant drop from the baseline "
        f"{baseline.id}: {found.difference * 100:+.1f} points on "
        f"{counted(found.pairs, 'exercise')}, {len(found.won)} won and {len(found.lost)} lost, "
        f"p = {found.p_value:.2g}.{_open_trials(run, 'unsolved')}{_open_trials(baseline, 'solved')}"
    )
    if found.pairs < FEWEST_TELLING:
        why += f" It takes {FEWEST_TELLING} shared exercises to show any drop."
    if found.conditions:
        why += f" Conditions that differ: {', '.join(sorted(found.conditions))}."
    return not dropped, why


def _open_trials(run: v1.Run, taken_as: str) -> str:
    count = run.summary.errors + run.summary.unfinished
    return f" {counted(count, 'ungraded trial')} of {run.id} counted as {taken_as}." * bool(count)
