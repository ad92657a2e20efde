"""`evaluator show`."""

from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import with_flags
from evaluator.errors import InputError


def show(
    run_id: flags.RunId,
    exercise: Annotated[
        str | None, flag("--exercise", "ID", "Show its prompts, replies, diffs and test output.")
    ] = None,
    sample: Annotated[int | None, flag("--sample", "N", "Only this sample, from 0.")] = None,
    outcome: Annotated[
        str | None, flag("--outcome", "NAME", "Only solved, unsolved or error trials.")
    ] = None,
    language: Annotated[str | None, flag("--language", "L", "Only this language.")] = None,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Show a run's trials, score and conditions, or one exercise in full."""
    from evaluator_client import v1

    from evaluator.cli import scores
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.documents import run_document
    from evaluator.cli.formatting import counted
    from evaluator.cli.terminal import print_json, print_out
    from evaluator.cli.transcripts import print_transcript

    wanted = flags.enum_value(v1.Outcome, "outcome", outcome)
    with connect(Target(server)) as client:
        run = client.get_run(run_id)
        if language and language not in run.breakdown.languages:
            known = ", ".join(sorted(run.breakdown.languages))
            raise InputError(f"The run {run.id} has no language {language!r}. It has {known}.")
        if sample is not None and not 0 <= sample < (samples := run.spec.samples or 1):
            raise InputError(
                f"The run {run.id} has no sample {sample}. "
                f"It has {counted(samples, 'sample')}, numbered from 0."
            )
        everything = list(client.list_trials(run.id))
        trials = [
            client.get_trial(run.id, trial.exercise, trial.sample, with_reference=True)
            if exercise
            else trial
            for trial in everything
            if exercise in (None, trial.exercise, trial.exercise.partition("/")[2])
            and sample in (None, trial.sample)
            and wanted in (0, trial.outcome)
            and (not language or language == trial.language)
        ]
    if exercise is not None and not trials:
        raise _no_trial(run.id, exercise, [each.exercise for each in everything])
    if as_json:
        print_json({"runs": [run_document(run, trials)]})
    elif exercise:
        for trial in trials:
            print_transcript(trial)
            print_out()
    else:
        if trials:
            scores.print_trials(trials)
        else:
            print_out("No trial matches.")
        scores.print_conditions(run)
        scores.print_score(run, everything)
        if run.error:
            print_out(with_flags(run.error), "yellow")


def _no_trial(run_id: str, typed: str, exercises: list[str]) -> InputError:
    from evaluator.suggest import did_you_mean

    known = {name: each for each in exercises for name in (each, each.partition("/")[2])}
    close = "" if typed in known else did_you_mean(typed, known)
    hint = close or f"`evaluator show {run_id}` lists them."
    return InputError(f"No trial of {typed!r} matches. {hint}")
