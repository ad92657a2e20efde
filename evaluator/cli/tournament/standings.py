"""The tables that end a tournament: models by tasks, then each model's totals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from evaluator_client import v1
from rich.text import Text

from evaluator.analysis.checks import checks
from evaluator.cli import formatting
from evaluator.cli.formatting import NOTHING, fraction
from evaluator.cli.spec_flags import with_flags
from evaluator.cli.terminal import add_row, one_line, out, plain, print_fitted, print_out, table
from evaluator.suites.order import natural

_GRADED = (v1.OUTCOME_SOLVED, v1.OUTCOME_UNSOLVED)


@dataclass(frozen=True)
class Standing:
    name: str
    run: v1.Run | None
    """None if its server did not start."""
    trials: Sequence[v1.Trial]
    overrides: Sequence[str]


def print_standings(standings: Sequence[Standing]) -> None:
    entered = Counter(each.name for each in standings)
    titles = [_title(each, with_format=entered[each.name] > 1) for each in standings]
    if played := [(t, each) for t, each in zip(titles, standings, strict=True) if each.trials]:
        _print_grid(played)
        print_out(
            "A cell has the tests passed at first try → after retries, and the model's time.", "dim"
        )
        print_out()
    rows = table(
        ("model",),
        ("first try", "tests", "final", "tests ", "tokens/s", "tokens", "wall", "cost"),
        ("run",),
    )
    for title, standing in zip(titles, standings, strict=True):
        add_row(rows, title, *_totals(standing))
    print_fitted(rows, spare=("cost", "tokens", "run"))
    for name, overrides in {each.name: each.overrides for each in standings}.items():
        if overrides:
            print_out(one_line(f"* {name} overrides {', '.join(overrides)}", 400), "yellow")
    for title, standing in played:
        for note in _notes(standing):
            print_out(one_line(f"{title}: {with_flags(note)}", 400), "yellow")


def _notes(standing: Standing) -> list[str]:
    """What makes a score low that the user can mend, and what makes it doubtful."""
    attempts = [attempt for trial in standing.trials for attempt in trial.attempts]
    hints = Counter(attempt.hint for attempt in attempts if attempt.hint)
    errors = Counter(trial.error for trial in standing.trials if trial.error)
    notes = [
        *(
            f"{formatting.counted(n, 'reply', 'replies')}. {hint}"
            for hint, n in hints.most_common(3)
        ),
        *(f"{formatting.counted(n, 'error')}: {error}" for error, n in errors.most_common(3)),
    ]
    if standing.run and standing.run.conditions.get("sandbox", "").startswith("none"):
        notes.append("The tests ran without a sandbox.")
    return notes


def _title(standing: Standing, with_format: bool) -> str:
    run, title = standing.run, standing.name
    if run and run.baseline:
        title += " (baseline)"
    if run and with_format:
        title += f" {run.conditions['edit_format']}"
    return title + "*" * bool(standing.overrides)


def _print_grid(played: Sequence[tuple[str, Standing]]) -> None:
    """In as many parts as the terminal's width asks for."""
    tasks = sorted({trial.exercise for _, each in played for trial in each.trials}, key=natural)
    columns = [(title, _cells(each.trials, tasks)) for title, each in played]
    while columns:
        room, count = out.width - max(map(len, tasks)), 0
        for title, cells in columns:
            room -= max(len(title), *map(len, cells)) + 3
            count += room >= 0
        part, columns = columns[: count or 1], columns[count or 1 :]
        rows = table(("task",), [title for title, _ in part])
        for index, task in enumerate(tasks):
            add_row(rows, task, *(cells[index] for _, cells in part))
        out.print(rows)
        print_out()


def _cells(trials: Sequence[v1.Trial], tasks: Sequence[str]) -> list[Text]:
    samples = defaultdict(list)
    for trial in trials:
        samples[trial.exercise].append(trial)
    return [_cell(samples[task]) for task in tasks]


def _cell(samples: Sequence[v1.Trial]) -> Text:
    """The tests of all the samples together, and their mean time."""
    if any(trial.outcome == v1.OUTCOME_ERROR for trial in samples):
        return formatting.coloured("error")
    if not samples or any(trial.outcome not in _GRADED for trial in samples):
        return plain(NOTHING)
    attempts = [attempt for trial in samples for attempt in trial.attempts]
    cell = _score(samples, first=True)
    if any(attempt.number > 1 for attempt in attempts):
        cell += plain(" → ") + _score(samples, first=False)
    if times := [each.usage.seconds for each in attempts if each.usage.HasField("seconds")]:
        cell += plain(f"  {sum(times) / len(samples):.1f} s", "dim")
    return cell


def _score(samples: Sequence[v1.Trial], first: bool) -> Text:
    counts = [checks(trial, first) or (0, 0) for trial in samples]
    passed, total = map(sum, zip(*counts, strict=True))
    solved = all(_last(each, first).verdict == v1.VERDICT_STATUS_PASSED for each in samples)
    said = fraction(passed, total) if total else "pass" if solved else "fail"
    return plain(said, "green" if solved else "yellow" if passed else "red")


def _last(trial: v1.Trial, first: bool) -> v1.Attempt:
    """The turn that ended the first attempt, or the trial."""
    turns = [each for each in trial.attempts if not first or each.number == 1]
    return turns[-1] if turns else v1.Attempt()


def _totals(standing: Standing) -> list[str]:
    if (run := standing.run) is None:
        return ["did not start"]
    usage, solves = run.summary.usage, run.summary.solved_by_attempt
    return [
        _solved(solves[0], run.summary.trials),
        fraction(run.summary.first_checks.count, run.summary.first_checks.total),
        _solved(solves[-1], run.summary.trials),
        fraction(run.summary.checks.count, run.summary.checks.total),
        f"{usage.tokens_per_second:.1f}" if usage.tokens_per_second else NOTHING,
        f"{usage.completion_tokens:,}" if usage.HasField("completion_tokens") else NOTHING,
        formatting.duration(run.seconds),
        formatting.money(usage),
        run.id,
    ]


def _solved(rate: v1.Rate, trials: int) -> str:
    ungraded = f" ({trials - rate.total} ungraded)" if rate.total < trials else ""
    return fraction(rate.count, rate.total) + ungraded
