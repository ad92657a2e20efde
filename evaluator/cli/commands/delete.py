"""`evaluator delete`."""

from evaluator.cli import flags


def delete(run_id: flags.RunId, server: flags.Server = None) -> None:
    """Delete a run with its trials and transcripts."""
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.terminal import print_out

    with connect(Target(server)) as client:
        run = client.get_run(run_id)
        client.delete_run(run.id)
    print_out(f"Deleted the run {run.id}.")
