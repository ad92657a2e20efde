"""`evaluator mine`."""

import re
import shlex
from collections import Counter
from contextlib import aclosing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.exits import ExitCode
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import flag_name, takes
from evaluator.errors import InputError
from evaluator.spec.checks import require
from evaluator.spec.options import OPTIONS, Choices

if TYPE_CHECKING:
    from evaluator.mining import Finding, MiningRequest
    from evaluator.mining.candidates import Omission
    from evaluator.sandbox import SandboxChoice

_OF_THE_MODEL = ("api_base", "api_key_env", "max_tokens")
_SHOWN_REASONS = 8
_SHOWN_OMISSIONS = 20


@takes(*_OF_THE_MODEL, "jobs", "sandbox")
def mine(
    repository: Annotated[str, typer.Argument(metavar="REPO", help="A folder or a git URL.")],
    *,
    output: Annotated[str, flag("--output", "DIR", "The suite: a new folder, or a mined one.")],
    kind: Annotated[
        str, flag("--kind", "KIND", "commits, or bugs to plant faults in today's code.")
    ] = "commits",
    limit: Annotated[int, flag("--limit", "N", "How many tasks to keep.", min=1)] = 30,
    seed: Annotated[int, flag("--seed", "S", "Decides which bugs are planted.")] = 0,
    rev: Annotated[str | None, flag("--rev", "REV", "Start from this commit, not HEAD.")] = None,
    since: Annotated[
        str | None, flag("--since", "DATE", "Only commits from this day on, as YYYY-MM-DD.")
    ] = None,
    describe_with: Annotated[
        str | None, flag("--describe-with", "MODEL", "Have this model write the instructions.")
    ] = None,
    choices: Choices,
    no_sandbox: flags.NoSandbox = False,
    as_json: flags.Json = False,
) -> None:
    """Make a suite from a git repository's commits, or from bugs planted in its code."""
    import asyncio

    from evaluator.cli.interrupts import unwind_on_signals
    from evaluator.cli.terminal import print_err, print_json
    from evaluator.grading.local import core_count
    from evaluator.mining import MiningRequest
    from evaluator.spec import ModelOptions

    _check_combination(kind, since, describe_with, choices)
    of_the_model = {key: choices[key] for key in _OF_THE_MODEL if key in choices}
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
        _sandbox(choices, no_sandbox),
    )
    unwind_on_signals()
    try:
        findings = asyncio.run(_follow(request))
    except KeyboardInterrupt:
        print_err("Interrupted. What was mined is kept, and the same command goes on from there.")
        raise typer.Exit(ExitCode.INTERRUPTED) from None
    kept = [each for each in findings if each.exercise]
    rejected = [each for each in findings if not each.exercise]
    if as_json:
        tasks = [{"exercise": f.exercise, "commit": f.commit, "new": f.new} for f in kept]
        reasons = [{"commit": each.commit, "reason": each.reason} for each in rejected]
        omitted = [each._asdict() for each in _omissions(kept)]
        print_json({"tasks": tasks, "rejected": reasons, "omitted": omitted})
    else:
        _print_summary(request, kept, rejected)
    raise typer.Exit(ExitCode.DONE if kept else ExitCode.FAULT)


def _check_combination(kind: str, since: str | None, model: str | None, choices: Choices) -> None:
    if kind not in ("commits", "bugs"):
        raise InputError(f"There is no kind {kind!r}. Use commits or bugs.")
    if kind == "bugs" and (since is not None or model is not None):
        raise InputError("--since and --describe-with concern commits. Leave them out for bugs.")
    if model is not None and not model.strip():
        raise InputError("--describe-with is empty. Give a litellm model name.")
    if not model and (stray := [key for key in _OF_THE_MODEL if key in choices]):
        raise InputError(f"{flag_name(stray[0])} concerns a model. Name one with --describe-with.")
    for key, value in choices.items():
        if key != "sandbox" and (check := OPTIONS[key].check):
            require(check, value, OPTIONS[key].field)


def _date(typed: str) -> datetime:
    try:
        date = datetime.fromisoformat(typed.strip())
    except ValueError:
        raise InputError(f"--since takes a date such as 2025-06-30, not {typed!r}.") from None
    return date.replace(tzinfo=date.tzinfo or UTC)


def _sandbox(choices: Choices, no_sandbox: bool) -> "SandboxChoice":
    from evaluator.sandbox import SandboxChoice

    if (name := choices.get("sandbox", "auto")) not in (
        known := ("auto", "bubblewrap", "landlock")
    ):
        raise InputError(f"There is no sandbox {name!r}. Use one of: {', '.join(known)}.")
    return SandboxChoice.NONE if no_sandbox else SandboxChoice(name)


async def _follow(request: "MiningRequest") -> list["Finding"]:
    from evaluator import mining
    from evaluator.cli.progress import Bars
    from evaluator.cli.terminal import print_err

    findings: list[Finding] = []
    kept = 0
    with Bars() as bars:
        bars.update("mine", "mining", 0, request.limit)
        async with aclosing(mining.mine(request, bars.notice)) as found:
            async for finding in found:
                findings.append(finding)
                kept += bool(finding.exercise)
                if finding.exercise and finding.new:
                    print_err(f"Kept {finding.exercise}")
                bars.clear_notice()
                bars.update("mine", "mining", kept, request.limit, f"{len(findings)} tried")
    return findings


def _omissions(kept: list["Finding"]) -> list["Omission"]:
    return sorted({omission for finding in kept for omission in finding.omissions})


def _print_summary(
    request: "MiningRequest", kept: list["Finding"], rejected: list["Finding"]
) -> None:
    from evaluator.cli.formatting import counted
    from evaluator.cli.terminal import add_row, one_line, out, print_out, table
    from evaluator.suites import SourceKind, source_kind
    from evaluator.suites.mined import LOG

    if omissions := _omissions(kept):
        rows = table((), ("not as in the repository",), ("what",))
        for path, what in omissions[:_SHOWN_OMISSIONS]:
            add_row(rows, one_line(path, 80), what)
        out.print(rows)
        more = len(omissions) - _SHOWN_OMISSIONS
        print_out(f"and {more} more, in {request.output / LOG}\n" if more > 0 else "")
    if rejected:
        rows = table((), ("rejected",), ("reason",))
        # Without a bug's place, equal reasons can be counted.
        reasons = Counter(re.sub(r"^\S+:\d+, \w+: ", "", each.reason) for each in rejected)
        for reason, count in reasons.most_common(_SHOWN_REASONS):
            add_row(rows, str(count), one_line(reason, 160))
        out.print(rows)
        print_out(f"\nThe reasons for each are in {request.output / LOG}.")
    new = sum(each.new for each in kept)
    print_out(f"Kept {counted(len(kept), 'task')} of {len(kept) + len(rejected)} tried, {new} new.")
    if kept:
        suite = str(request.output)
        suite = suite if source_kind(suite) is SourceKind.FOLDER else f"./{suite}"
        print_out(f"Next: evaluator run {shlex.quote(suite)} --model MODEL")
    elif request.kind == "commits":
        print_out("No commit made a task. --kind bugs needs only today's code and its tests.")
