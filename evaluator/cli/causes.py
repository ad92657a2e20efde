"""Why trials went unsolved, what the retry rescued, and which repairs were needed."""

from collections import Counter
from collections.abc import Mapping

from evaluator_client import v1

from evaluator.cli.formatting import NOTHING, bounded, counted, usage_words
from evaluator.cli.terminal import add_row, out, print_out, table


def print_causes(columns: Mapping[str, v1.Summary]) -> None:
    totals: Counter[str] = Counter()
    for summary in columns.values():
        totals.update(dict(summary.causes))
    if not totals:
        return
    rows = table(("why unsolved",), tuple(columns))
    for cause in _commonest_first(totals):
        counts = (str(summary.causes.get(cause, NOTHING)) for summary in columns.values())
        add_row(rows, _cause_words(cause), *counts)
    print_out()
    out.print(rows)


def findings(summary: v1.Summary, of_a_model: bool = True) -> list[str]:
    lines = []
    if summary.pass_at_k:
        chances = (
            f"pass@{each.k} {each.value:.1%} ({each.low * 100:.0f}-{each.high * 100:.0f})"
            for each in summary.pass_at_k
        )
        lines.append(" · ".join(chances))
    if (rescued := summary.rescued).total:
        after = f", after: {listed(summary.rescued_causes)}" if rescued.count else ""
        lines.append(
            f"Retries rescued {rescued.count} of {counted(rescued.total, 'trial')}, "
            f"{bounded(rescued)}{after}."
        )
    if summary.repeated_replies and of_a_model:
        lines.append(
            f"{counted(summary.repeated_replies, 'retry', 'retries')} only repeated the reply "
            "before. A higher --temperature may help, and --attempts 1 saves the time."
        )
    if summary.solved_flagged:
        lines.append(
            f"Flagged: {summary.solved_flagged} of the {summary.solved} solved trials look like "
            "cheats. `show` with --exercise gives the lines."
        )
    if summary.solved_recalled:
        lines.append(
            f"Possibly recalled: {summary.solved_recalled} of the {summary.solved} solved trials "
            "repeat the reference's long lines word for word. They count as solved."
        )
    for role, usage in (("Architect", summary.architect_usage), ("Editor", summary.editor_usage)):
        if usage.ByteSize():
            lines.append(f"{role}: {' · '.join(usage_words(usage))}")
    if summary.faults:
        lines.append(f"Malformed edits: {listed(summary.faults)}.")
    if summary.repairs:
        strict = bounded(summary.strict_well_formed)
        lines.append(f"Repairs: {listed(summary.repairs)}. Well-formed without them: {strict}.")
    if summary.tests_fixed or summary.tests_broken:
        lines.append(
            f"Tests fixed: {summary.tests_fixed}. Tests broken: {summary.tests_broken}. "
            f"Regressions: {counted(summary.regressions, 'trial')}."
        )
    return lines


def _cause_words(cause: str) -> str:
    return cause.replace("_", " ").replace(".", ": ")


def _commonest_first(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))


def listed(counts: Mapping[str, int], most: int | None = None) -> str:
    return ", ".join(
        f"{_cause_words(name)} {counts[name]}" for name in _commonest_first(counts)[:most]
    )
