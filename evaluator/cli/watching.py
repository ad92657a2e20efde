"""What `run`, `resume` and `watch` share: progress, the score, and how the command ends."""

import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import typer
from evaluator_client import Client, v1

from evaluator.cli import formatting, thresholds
from evaluator.cli.causes import listed
from evaluator.cli.connection import Target, connect
from evaluator.cli.documents import run_document
from evaluator.cli.exits import ExitCode
from evaluator.cli.format_table import print_format_tables
from evaluator.cli.formatting import edit_format_of
from evaluator.cli.progress import Bars
from evaluator.cli.scores import print_runs, print_score
from evaluator.cli.spec_flags import with_flags
from evaluator.cli.terminal import print_err, print_error, print_json, print_out
from evaluator.errors import InputError

Start = Callable[[Client], Iterable[v1.Run]]
"""Starts or finds the runs to follow."""

_USER_MUST_MEND = (v1.STOP_CAUSE_SOLVER, v1.STOP_CAUSE_CHANGED)
_PAST_EVERY_TRIAL = 2**63 - 1
"""A cursor. Progress needs only the run, which counts its trials."""


@dataclass(frozen=True)
class Thresholds:
    fail_under: float | None = None
    baseline: str | None = None

    def check(self, client: Client) -> None:
        thresholds.check_options(client, self.fail_under, self.baseline)

    def judge(self, client: Client, runs: Sequence[v1.Run], code: ExitCode) -> ExitCode:
        """A fault's code wins over a gate's, since the fault may be why the score is low."""
        try:
            if code in (ExitCode.DONE, ExitCode.FAULT):
                thresholds.enforce(client, runs, self.fail_under, self.baseline)
        except typer.Exit:
            return code or ExitCode.GATE_FAILED
        return code


_NO_THRESHOLDS = Thresholds()


def follow(
    target: Target,
    start: Start,
    as_json: bool,
    wanted: Thresholds = _NO_THRESHOLDS,
    owned: bool = True,
) -> ExitCode:
    """`owned` says that this command set the runs going, so a local one stops with it."""
    runs: dict[str, v1.Run] = {}
    try:
        with connect(target) as client:
            wanted.check(client)
            for run in start(client):
                runs[run.id] = run
            await_runs(client, runs)
            ended = list(runs.values())
            print_results(client, ended, as_json)
            for run in ended:
                if run.spec.regrade:
                    _tell_of_regrade(run, list(client.list_trials(run.id)))
            code = max(
                [tell_of_ending(client, run, target.command("resume", run.id)) for run in ended]
            )
            return wanted.judge(client, ended, code)
    except KeyboardInterrupt:
        for run in runs.values():
            _tell_of_interruption(target, run, owned)
        raise typer.Exit(ExitCode.INTERRUPTED) from None


def detach(
    target: Target, start: Start, as_json: bool, wanted: Thresholds = _NO_THRESHOLDS
) -> ExitCode:
    if not target.server:
        raise InputError(
            "--detach needs --server, since a local run ends with its command. "
            "Start a server with `evaluator serve`."
        )
    if wanted != _NO_THRESHOLDS:
        raise InputError("--fail-under and --baseline need the score. Leave out --detach.")
    with connect(target) as client:
        runs = list(start(client))
    if as_json:
        print_json({"runs": [run_document(run, []) for run in runs]})
    else:
        print_out("\n".join(run.id for run in runs))
    for run in runs:
        print_err(f"Follow it with: {target.command('watch', run.id)}")
    return ExitCode.DONE


def await_runs(client: Client, runs: dict[str, v1.Run]) -> None:
    """Keeps `runs` current until they have all stopped."""
    events: queue.SimpleQueue[v1.WatchRunResponse | Exception | None] = queue.SimpleQueue()

    def relay(run_id: str) -> None:
        try:
            for event in client.watch(run_id, cursor=_PAST_EVERY_TRIAL):
                events.put(event)
            events.put(None)
        except Exception as error:
            events.put(error)

    for run_id in runs:
        threading.Thread(target=relay, args=(run_id,), daemon=True).start()
    with Bars() as bars:
        for _ in runs:
            while (event := events.get()) is not None:
                if isinstance(event, Exception):
                    raise event
                if event.HasField("run"):
                    if event.run.summary.unfinished < runs[event.run.id].summary.unfinished:
                        bars.clear_notice()
                    runs[event.run.id] = event.run
                    _show_progress(bars, event.run, event.calls_in_flight, several=len(runs) > 1)
                elif event.HasField("notice"):
                    show_notice(bars, event.notice)


def show_notice(bars: Bars, notice: v1.Notice) -> None:
    if notice.warning:
        print_err(with_flags(notice.message), "yellow")
    else:
        bars.notice(notice.message, notice.fraction if notice.HasField("fraction") else None)


def _show_progress(bars: Bars, run: v1.Run, calls: int, several: bool) -> None:
    summary, usage = run.summary, run.summary.usage
    graded = summary.solved_by_attempt[-1].total
    facts = (
        graded and f"solved {formatting.percent(summary.solved_by_attempt[-1])}",
        summary.well_formed.total and f"well-formed {formatting.percent(summary.well_formed)}",
        summary.errors and formatting.counted(summary.errors, "error"),
        calls and not run.baseline and f"{formatting.counted(calls, 'call')} in flight",
        usage.completion_tokens and f"{usage.completion_tokens:,} tokens out",
        usage.cost and formatting.money(usage),
        listed(summary.causes, most=3),
    )
    title = f"{run.model} {edit_format_of(run)}" if several else run.model
    done = summary.trials - summary.unfinished
    bars.update(run.id, title, done, summary.trials, " · ".join(fact for fact in facts if fact))


def print_results(client: Client, runs: Sequence[v1.Run], as_json: bool) -> None:
    if as_json:
        print_json({"runs": [run_document(run, client.list_trials(run.id)) for run in runs]})
        return
    scored = [run for run in runs if not _stopped_at_once(run)]
    for index, run in enumerate(scored):
        if index:
            print_out()
        print_score(run, list(client.list_trials(run.id)))
    if len(scored) > 1:
        print_out()
        print_runs(scored)
        print_format_tables(client, scored)


def _tell_of_regrade(run: v1.Run, trials: Sequence[v1.Trial]) -> None:
    print_err(
        f"No model was called: the replies and tokens are those of {run.spec.regrade}.", "dim"
    )
    for note, count in Counter(trial.note for trial in trials if trial.note).most_common(5):
        print_err(f"{formatting.counted(count, 'trial')}: {note}", "yellow")


def _stopped_at_once(run: v1.Run) -> bool:
    """Its one line of error says it all; a table of dashes would only bury that."""
    fault = run.state == v1.STATE_FAILED and run.stop_cause != v1.STOP_CAUSE_TRIAL_ERRORS
    return fault and not run.summary.solved_by_attempt[0].total


def tell_of_ending(client: Client, run: v1.Run, command: str, prefix: str = "") -> ExitCode:
    """`command` goes on with the run."""
    if run.state == v1.STATE_SUCCEEDED or run.spec.imported:
        return ExitCode.DONE
    reason = run.error.rstrip(".") or f"The run was {formatting.word(run, 'state')}"
    if run.stop_cause == v1.STOP_CAUSE_MAX_COST:
        command += " --max-cost USD"
    advice = f" To go on: {command}" if _resuming_can_help(client, run) else ""
    print_error(f"{prefix}{reason}.{advice}")
    if not run.HasField("stop_cause"):
        return ExitCode.INTERRUPTED
    return ExitCode.WRONG_INPUT if run.stop_cause in _USER_MUST_MEND else ExitCode.FAULT


def _resuming_can_help(client: Client, run: v1.Run) -> bool:
    if run.stop_cause not in (v1.STOP_CAUSE_TRIAL_ERRORS, v1.STOP_CAUSE_SOLVER):
        return True
    errors = list(client.list_trials(run.id, outcome=v1.OUTCOME_ERROR))
    return not (errors and all(trial.error_is_permanent for trial in errors))


def _tell_of_interruption(target: Target, run: v1.Run, owned: bool) -> None:
    if run.state == v1.STATE_SUCCEEDED:
        print_err(f"The run {run.id} is done: {target.command('show', run.id)}")
    elif owned and not target.server:
        print_err(f"Interrupted. To go on: {target.command('resume', run.id)}")
    else:
        print_err(f"The run goes on. To follow it: {target.command('watch', run.id)}")
        print_err(f"To stop it: {target.command('cancel', run.id)}")
