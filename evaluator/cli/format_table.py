"""Which edit format suits a model: its runs side by side, and what is more than noise."""

from collections import defaultdict
from collections.abc import Sequence

from evaluator_client import Client, v1

from evaluator.cli.formatting import NOTHING, bounded, edit_format_of, model_name
from evaluator.cli.terminal import add_row, out, print_out, print_wrapped, table


def print_format_tables(client: Client, runs: Sequence[v1.Run]) -> None:
    """One for each model that ran in several formats."""
    by_model: dict[str, list[v1.Run]] = defaultdict(list)
    for run in runs:
        by_model[model_name(run)].append(run)
    for name, its in by_model.items():
        if len({edit_format_of(run) for run in its}) == len(its) > 1:
            ranked = sorted(its, key=lambda run: -run.summary.solve_rate)
            print_out()
            print_out(f"Which format suits {name}?", "bold")
            _print_table(ranked)
            _print_findings(ranked, client.compare_runs(run.id for run in ranked))


def _print_table(runs: Sequence[v1.Run]) -> None:
    rows = table(("format",), ("solved", "well-formed", "tokens/solved", "lines", "reference's"))
    for run in runs:
        summary = run.summary
        solved, usage = summary.solved, summary.usage
        counted = solved and usage.HasField("completion_tokens")
        lines = (summary.lines_changed, summary.reference_lines_changed)
        add_row(
            rows,
            edit_format_of(run),
            bounded(summary.solved_by_attempt[-1]),
            bounded(summary.well_formed),
            f"{usage.completion_tokens / solved:,.0f}" if counted else NOTHING,
            *(f"{each:,}" if any(lines) else NOTHING for each in lines),
        )
    out.print(rows)
    print_wrapped(
        "tokens/solved: all output tokens over the trials solved. lines: added and removed by "
        "the solutions, beside the reference's on the same exercises.",
        "dim",
    )


def _print_findings(runs: Sequence[v1.Run], comparisons: Sequence[v1.Comparison]) -> None:
    formats = {run.id: edit_format_of(run) for run in runs}
    real = [each for each in comparisons if each.significant]
    for each in real:
        better, worse = (each.a, each.b) if each.difference > 0 else (each.b, each.a)
        print_wrapped(
            f"{formats[better]} solves more than {formats[worse]}, by more than noise: "
            f"{abs(each.difference) * 100:+.1f} points, p = {each.adjusted_p_value:.2g}.",
            "green",
        )
    if len(real) < len(comparisons):
        which = "Every other" if real else "Every"
        print_wrapped(f"{which} difference in solve rate is within noise.", "cyan")
    if any(each.partial for each in comparisons):
        print_wrapped("Partial: errors and unfinished trials are left out.", "yellow")
