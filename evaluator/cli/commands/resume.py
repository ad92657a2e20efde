"""`evaluator resume`."""

import typer

from evaluator.cli import flags
from evaluator.cli.spec_flags import takes
from evaluator.errors import InputError
from evaluator.spec.options import Choices


@takes("concurrency", "jobs", "max_cost", "sandbox")
def resume(
    run_id: flags.RunId,
    choices: Choices,
    no_sandbox: flags.NoSandbox = False,
    ray: flags.Ray = None,
    detach: flags.Detach = False,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Go on with a run's unfinished and error trials, from their stored replies."""

    from evaluator.cli import requests, watching
    from evaluator.cli.connection import Target

    pace = requests.run_spec(choices).pace
    if server and "sandbox" in choices:
        raise InputError("The server chooses its sandbox: give --sandbox to `evaluator serve`.")
    finish = watching.detach if detach else watching.follow
    target = Target(server, choices.get("jobs"), no_sandbox, ray, choices.get("sandbox"))
    raise typer.Exit(finish(target, lambda client: [client.resume_run(run_id, pace)], as_json))
