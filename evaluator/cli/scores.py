"""The tables of runs and trials."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime

from evaluator_client import v1
from rich.table import Table
from rich.text import Text

from evaluator.analysis.checks import checks
from evaluator.cli import formatting
from evaluator.cli.causes import findings, print_causes
from evaluator.cli.formatting import bounded, coloured, counted, edit_format_of, fraction, word
from evaluator.cli.spec_flags import with_flags
from evaluator.cli.terminal import (
    add_row,
    one_line,
    out,
    plain,
    print_fitted,
    print_out,
    print_wrapped,
    table,
)
from evaluator.findings import NO_FINDINGS
from evaluator.sandbox import WEAKER_UNDER_LANDLOCK, SandboxChoice

_MOST_ERRORS = 5
_ROOM_FOR_INTERVALS = 110
_ROOM_FOR_A_MODEL = 24
_CONTEXT = ("suite", "format", "trials", "label")
_UNREMARKABLE = (("state", {"succeeded"}), ("cost", {"-"}), ("well-formed", {"-"}))
_EXTRAS: dict[str, Callable[[v1.Summary], int]] = {
    "regressions": lambda summary: summary.regressions,
    "flagged": lambda summary: summary.solved_flagged,
    "steps": lambda summary: summary.usage.steps,
}
"""Columns that appear only when some run has them."""


def print_runs(runs: Sequence[v1.Run]) -> None:
    labelled = any(run.spec.label for run in runs)
    roomy = out.width >= _ROOM_FOR_INTERVALS
    extras = {
        header: [str(figure(run.summary) or formatting.NOTHING) for run in runs]
        for header, figure in _EXTRAS.items()
        if any(figure(run.summary) for run in runs)
    }
    rows = table(
        ("run", "started", "model", "suite", "format", "state"),
        ("trials", "first try", "solved", "checks", "well-formed", *extras, "cost"),
        ("label",) if labelled else (),
    )
    rows.columns[0].no_wrap = True
    for index, run in enumerate(runs):
        summary = run.summary
        add_row(
            rows,
            run.id,
            _time_of(run),
            formatting.model_name(run),
            run.conditions["suite"],
            edit_format_of(run),
            coloured(word(run, "state")),
            _trials(summary),
            bounded(summary.solved_by_attempt[0], roomy),
            bounded(summary.solved_by_attempt[-1], roomy),
            fraction(summary.checks.count, summary.checks.total),
            bounded(summary.well_formed, roomy),
            *(column[index] for column in extras.values()),
            formatting.money(summary.usage),
            *([run.spec.label] if labelled else []),
        )
    if out.is_terminal:
        # One long name, such as an agent's command, wraps instead of pushing the figures out.
        parts = (part for run in runs for part in formatting.model_name(run).split())
        rows.columns[2].max_width = max(_ROOM_FOR_A_MODEL, *map(len, parts))
    # A column that is the same in every row tells no run from another.
    same = [
        name
        for name, cells in _columns(rows).items()
        if (name in _CONTEXT and len(cells) == 1) or (name, cells) in _UNREMARKABLE
    ]
    spare = ("started", *same, "checks", "trials", *extras, "cost", "well-formed", "label", "suite")
    print_fitted(rows, spare)


def _columns(rows: Table) -> dict[str, set[str]]:
    return {str(column.header): {*map(str, column.cells)} for column in rows.columns}


def _time_of(run: v1.Run) -> str:
    return datetime.fromtimestamp(run.create_time.seconds).strftime("%Y-%m-%d %H:%M")


def print_score(run: v1.Run, trials: Sequence[v1.Trial]) -> None:
    facts = [run.conditions["suite"], edit_format_of(run), run.spec.label]
    if run.spec.trial.protocol == v1.PROTOCOL_AIDER:
        facts.append("aider protocol")
    if run.spec.regrade:
        facts.append(f"replies of {run.spec.regrade}")
    heading = [plain(f"Run {run.id}", "bold"), plain(formatting.model_name(run), "bold")]
    heading += [*(plain(fact) for fact in facts if fact), coloured(word(run, "state"))]
    print_wrapped(Text(" · ").join(heading))
    print_out()
    _print_rates(run)
    languages = run.breakdown.languages
    split = {name: languages[name] for name in sorted(languages)} if len(languages) > 1 else {}
    print_causes(split | {"all": run.summary})
    print_out()
    for line in findings(run.summary, of_a_model=not run.baseline):
        print_wrapped(line)
    took = [] if run.spec.imported else [formatting.duration(run.seconds)]
    print_wrapped(" · ".join([*took, *formatting.usage_words(run.summary.usage)]))
    for note in (*_notes(run, trials), *_hints(run, trials)):
        print_wrapped(note, "yellow")
    for error in _errors(trials):
        print_out(error, "yellow")


def print_trials(trials: Sequence[v1.Trial]) -> None:
    rows = table(("exercise", "outcome"), ("sample", "first", "tests"), ("attempts", "note"))
    for trial in trials:
        add_row(
            rows,
            trial.exercise,
            coloured(word(trial, "outcome") or "unfinished"),
            str(trial.sample),
            fraction(*checks(trial, first=True) or (0, 0)),
            fraction(*checks(trial) or (0, 0)),
            ", ".join(attempt_words(each) for each in trial.attempts),
            one_line(
                with_flags(trial.error) or ("stub passes" if trial.stub_passes else trial.note), 80
            ),
        )
    cells = _columns(rows)
    print_fitted(rows, spare=[name for name in ("sample", "note") if cells[name] <= {"", "0"}])


def print_conditions(run: v1.Run) -> None:
    rows = table(("condition", "value"))
    for name in sorted(run.conditions):
        add_row(rows, name, formatting.condition(name, run.conditions[name]), style="dim")
    print_out()
    out.print(rows)
    print_out()


def attempt_words(attempt: v1.Attempt) -> str:
    tested = attempt.verdict not in (v1.VERDICT_STATUS_UNSPECIFIED, v1.VERDICT_STATUS_NOT_RUN)
    said = word(attempt, "verdict" if tested else "edit_status") or "not judged"
    ending = "" if attempt.ending == v1.ENDING_COMPLETE else word(attempt, "ending")
    facts = (
        ending or attempt.fault,
        attempt.placeholder and "placeholder",
        *(f"flagged: {name}" for name in attempt.flags),
        attempt.tests_fixed + attempt.tests_broken
        and f"fixed {attempt.tests_fixed}, broke {attempt.tests_broken}",
        attempt.usage.steps and counted(attempt.usage.steps, "step"),
    )
    why = ", ".join(fact for fact in facts if fact)
    return f"{said} ({why})" if why else said


def _print_rates(run: v1.Run) -> None:
    attempts = len(run.summary.solved_by_attempt)
    tries = ["first try", *(f"by try {number}" for number in range(2, attempts + 1))]
    credit = ("first checks", "checks")[-attempts:]
    rows = table(("",), ("trials", *tries, "well-formed", "strict", *credit))

    def add(name: str, summary: v1.Summary, style: str = "") -> None:
        rates = (*summary.solved_by_attempt, summary.well_formed, summary.strict_well_formed)
        tests = (fraction(c.count, c.total) for c in (summary.first_checks, summary.checks))
        cells = (*map(bounded, rates), *list(tests)[-attempts:])
        add_row(rows, name, _trials(summary), *cells, style=style)

    split = run.breakdown
    for prefix, groups in (("", split.languages), ("tier ", split.tiers), ("tag ", split.tags)):
        for name in sorted(groups):
            if name != NO_FINDINGS:
                add(prefix + name, groups[name])
    add("all", run.summary, "bold")
    if NO_FINDINGS in split.tags:
        add("without findings", split.tags[NO_FINDINGS])
    if split.HasField("without_passing_stubs"):
        add("without passing stubs", split.without_passing_stubs)
    unmeasured = () if run.summary.well_formed.total else ("well-formed",)
    print_fitted(rows, spare=("strict", *unmeasured, "first checks", *tries[1:-1], "trials"))
    print_out("In parentheses: the 95% interval.", "dim")


def _trials(summary: v1.Summary) -> str:
    graded = summary.solved + summary.unsolved
    return fraction(graded, summary.trials) if summary.partial else str(summary.trials)


def _notes(run: v1.Run, trials: Sequence[v1.Trial]) -> list[str]:
    summary, notes = run.summary, []
    if summary.partial:
        notes.append(
            f"Partial: {counted(summary.errors, 'error')} and {summary.unfinished:,} unfinished. "
            "Brackets show the least and the most that a rate may end at."
        )
    if summary.unpriced_replies and summary.usage.HasField("cost"):
        unpriced = counted(summary.unpriced_replies, "reply", "replies")
        notes.append(f"The cost leaves out {unpriced} of unknown price.")
    if stubs := sorted({trial.exercise for trial in trials if trial.stub_passes}):
        notes.append(one_line(f"These pass with no edit: {', '.join(stubs)}.", 400))
    if run.conditions.get("sandbox", "").startswith("none"):
        notes.append("The tests ran without a sandbox.")
    if run.conditions.get("sandbox") == SandboxChoice.LANDLOCK:
        notes.append(f"The sandbox was Landlock, which is weaker: {WEAKER_UNDER_LANDLOCK}.")
    return notes


def _hints(run: v1.Run, trials: Sequence[v1.Trial]) -> list[str]:
    hints = {
        word(a, "ending"): with_flags(a.hint) for trial in trials for a in trial.attempts if a.hint
    }
    return [
        one_line(f"{counted(count, 'reply', 'replies')} {ending}. {hints.get(ending, '')}")
        for ending, count in sorted(run.summary.endings.items())
    ]


def _errors(trials: Sequence[v1.Trial]) -> list[str]:
    errors = Counter(one_line(with_flags(trial.error), 300) for trial in trials if trial.error)
    commonest = errors.most_common(_MOST_ERRORS)
    return [f"{counted(count, 'trial')}: {error}" for error, count in commonest]
