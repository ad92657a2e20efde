"""`evaluator regrade`."""

from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.errors import InputError


def regrade(
    run_id: flags.RunId,
    suite: Annotated[
        str | None, flag("--suite", "SUITE", "Where the run's suite is now, if not where it was.")
    ] = None,
    strict: Annotated[bool, flag("--strict", None, "Forgive no slip in an edit.")] = False,
    no_cache: flags.NoCache = False,
    test_timeout: flags.TestTimeout = None,
    label: flags.Label = None,
    fail_under: flags.FailUnder = None,
    baseline: flags.Baseline = None,
    jobs: flags.Jobs = None,
    no_sandbox: flags.NoSandbox = False,
    ray: flags.Ray = None,
    detach: flags.Detach = False,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Apply and grade a run's stored replies again, as a new run with no model call."""
    from evaluator_client import Client, v1

    from evaluator.cli import requests, watching
    from evaluator.cli.connection import Target

    spec = requests.message(
        v1.RunSpec,
        selection=None if suite is None else requests.selection(suite),
        trial=v1.TrialOptions(strict=strict),
        grading=requests.grading(test_timeout, no_cache),
        pace=requests.message(v1.Pace, jobs=jobs),
        label=label,
    )

    def start(client: Client) -> list[v1.Run]:
        original = client.get_run(run_id)
        # To the service, the default suite means that none was named.
        if suite == "starter" and original.spec.selection.suite != suite:
            raise InputError(f"The run {original.id} was not on starter. Give --suite a folder.")
        spec.regrade = original.id
        requests.send_sources(client, server, [spec])
        return [client.create_run(spec)]

    finish = watching.detach if detach else watching.follow
    target, thresholds = (
        Target(server, jobs, no_sandbox, ray),
        watching.Thresholds(fail_under, baseline),
    )
    raise typer.Exit(finish(target, start, as_json, thresholds))
