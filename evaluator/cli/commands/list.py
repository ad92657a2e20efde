"""`evaluator list`."""

from itertools import islice
from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag


def list_runs(
    state: Annotated[str | None, flag("--state", "STATE", "Only runs in this state.")] = None,
    model: Annotated[str | None, flag("--model", "M", "Only runs of this model.")] = None,
    label: Annotated[str | None, flag("--label", "TEXT", "Only runs with this label.")] = None,
    limit: Annotated[int | None, flag("--limit", "N", "Only the newest N.", min=1)] = None,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """List runs, newest first."""
    from evaluator_client import v1

    from evaluator.cli.connection import Target, connect
    from evaluator.cli.documents import run_document
    from evaluator.cli.scores import print_runs
    from evaluator.cli.terminal import print_json, print_out

    wanted = flags.enum_value(v1.State, "state", state)
    with connect(Target(server)) as client:
        found = client.list_runs(state=wanted, model=model or "", label=label or "")
        runs = list(islice(found, limit and min(limit, 2**31)))
    if as_json:
        print_json({"runs": [run_document(run) for run in runs]})
    elif runs:
        print_runs(runs)
    elif model or label:
        print_out(
            "No run matches. A filter takes all of what the run had as --model, --name or --label."
        )
    else:
        print_out("No run matches." if state else "No runs yet. Try `evaluator run`.")
