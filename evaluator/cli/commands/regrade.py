"""`evaluator regrade`."""

from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import takes
from evaluator.spec.options import Choices


@takes("strict", "use_cache", "test_timeout", "reject_flagged", "sandbox", "label", "jobs")
def regrade(
    run_id: flags.RunId,
    suite: Annotated[
        str | None, flag("--suite", "SUITE", "Where the run's suite is now, if not where it was.")
    ] = None,
    *,
    choices: Choices,
    fail_under: flags.FailUnder = None,
    baseline: flags.Baseline = None,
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

    choices = requests.from_flags(choices)
    spec = requests.run_spec(choices if suite is None else {**choices, "suite": suite})

    def start(client: Client) -> list[v1.Run]:
        spec.regrade = client.get_run(run_id).id
        requests.send_sources(client, server, [spec])
        return [client.create_run(spec, explicit_fields=requests.explicit_fields(choices))]

    finish = watching.detach if detach else watching.follow
    target, thresholds = (
        Target(server, choices.get("jobs"), no_sandbox, ray, choices.get("sandbox")),
        watching.Thresholds(fail_under, baseline),
    )
    raise typer.Exit(finish(target, start, as_json, thresholds))
