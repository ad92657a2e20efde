"""`evaluator cancel`."""

from evaluator.cli import flags


def cancel(run_id: flags.RunId, server: flags.Server = None, as_json: flags.Json = False) -> None:
    """Stop a run. What it has stored is kept, and it can be resumed."""
    from evaluator_client import v1

    from evaluator.cli.connection import Target, connect
    from evaluator.cli.documents import run_document
    from evaluator.cli.formatting import word
    from evaluator.cli.terminal import print_json, print_out

    target = Target(server)
    with connect(target) as client:
        run = client.cancel_run(run_id)
    if as_json:
        print_json({"runs": [run_document(run)]})
    elif run.state == v1.STATE_CANCELLED:
        print_out(f"The run {run.id} is cancelled. To go on: {target.command('resume', run.id)}")
    elif run.HasField("end_time"):
        print_out(f"The run {run.id} had already {word(run, 'state')}.")
    else:
        print_out(f"The run {run.id} has been asked to stop, but its process has not answered yet.")
