"""`evaluator mine`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.exits import ExitCode, exit_code_of
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import OF_A_MODEL, refuse_model_flags, takes
from evaluator.errors import EvaluatorError, InputError
from evaluator.spec.checks import require
from evaluator.spec.options import OPTIONS, Choices


@takes(*OF_A_MODEL, "jobs", "sandbox")
def mine(
    repository: Annotated[str, typer.Argument(metavar="REPO", help="A folder or a git URL.")],
    *,
    output: Annotated[str, flag("--output", "DIR", "The suite: a new folder, or a mined one.")],
    kind: Annotated[
        str, flag("--kind", "KIND", "commits, or in today's code: bugs to find, stubs to write.")
    ] = "commits",
    limit: Annotated[int, flag("--limit", "N", "How many tasks to keep.", min=1)] = 30,
    seed: Annotated[int, flag("--seed", "S", "Decides which bugs or stubs come first.")] = 0,
    rev: Annotated[str | None, flag("--rev", "REV", "Start from this commit, not HEAD.")] = None,
    since: Annotated[
        str | None, flag("--since", "DATE", "Only commits from this day on, as YYYY-MM-DD.")
    ] = None,
    describe_with: Annotated[
        str | None, flag("--describe-with", "MODEL", "Have this model write the instructions.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only run today's tests, and say what mining would do.")
    ] = False,
    no_audit: Annotated[
        bool, flag("--no-audit", None, "Keep tasks as they come, without auditing them.")
    ] = False,
    choices: Choices,
    no_sandbox: flags.NoSandbox = False,
    as_json: flags.Json = False,
) -> None:
    """Make a suite from a git repository's commits, or from its code: bugs and stubs."""
    import asyncio

    from evaluator.audit.new_tasks import with_audit
    from evaluator.cli.connection import sandbox_choice
    from evaluator.cli.interrupts import unwind_on_signals
    from evaluator.cli.mining_report import MiningReport
    from evaluator.cli.terminal import print_err, print_error
    from evaluator.grading.local import core_count
    from evaluator.mining import MiningRequest
    from evaluator.spec import ModelOptions

    _check_combination(kind, since, describe_with, choices)
    of_the_model = {key: choices[key] for key in OF_A_MODEL if key in choices}
    request = MiningRequest(
        repository,
        flags.typed_path(output),
        kind,
        limit,
        seed,
        rev,
        None if since is None else _date(since),
        ModelOptions(model=describe_with, **of_the_model) if describe_with else None,
        choices.get("jobs") or core_count(),
        sandbox_choice(choices.get("sandbox"), no_sandbox),
        check,
    )
    unwind_on_signals()
    report = MiningReport(request if no_audit else with_audit(request), as_json)
    try:
        asyncio.run(report.follow())
    except KeyboardInterrupt:
        print_err("Interrupted. What was mined is kept, and the same command goes on from there.")
        raise typer.Exit(ExitCode.INTERRUPTED) from None
    except EvaluatorError as error:
        # What the tests printed, and lines to copy, keep their layout.
        cause, _, more = str(error).partition("\n")
        if not more:
            raise
        print_error(cause)
        print_err(more)
        raise typer.Exit(exit_code_of(error)) from None
    report.conclude()
    raise typer.Exit(ExitCode.DONE if report.kept or check else ExitCode.FAULT)


def _check_combination(kind: str, since: str | None, model: str | None, choices: Choices) -> None:
    if kind not in ("commits", "bugs", "stubs"):
        raise InputError(f"There is no kind {kind!r}. Use commits, bugs or stubs.")
    if kind != "commits" and (since is not None or model is not None):
        raise InputError(f"--since and --describe-with concern commits. Leave them out for {kind}.")
    if model is not None and not model.strip():
        raise InputError("--describe-with is empty. Give a litellm model name.")
    if not model:
        refuse_model_flags(choices, "--describe-with")
    for key, value in choices.items():
        if key != "sandbox" and (check := OPTIONS[key].check):
            require(check, value, OPTIONS[key].field)


def _date(typed: str) -> datetime:
    try:
        date = datetime.fromisoformat(typed.strip())
    except ValueError:
        raise InputError(f"--since takes a date such as 2025-06-30, not {typed!r}.") from None
    return date.replace(tzinfo=date.tzinfo or UTC)
