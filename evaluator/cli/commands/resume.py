"""`evaluator resume`."""

import typer

from evaluator.cli import flags


def resume(
    run_id: flags.RunId,
    concurrency: flags.Concurrency = None,
    jobs: flags.Jobs = None,
    max_cost: flags.MaxCost = None,
    no_sandbox: flags.NoSandbox = False,
    ray: flags.Ray = None,
    detach: flags.Detach = False,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Go on with a run's unfinished and error trials, from their stored replies."""
    from evaluator_client import v1

    from evaluator.cli import requests, watching
    from evaluator.cli.connection import Target

    pace = requests.message(v1.Pace, concurrency=concurrency, jobs=jobs, max_cost=max_cost)
    finish = watching.detach if detach else watching.follow
    target = Target(server, jobs, no_sandbox, ray)
    raise typer.Exit(finish(target, lambda client: [client.resume_run(run_id, pace)], as_json))
