"""`evaluator watch`."""

import typer

from evaluator.cli import flags


def watch(run_id: flags.RunId, server: flags.Server = None, as_json: flags.Json = False) -> None:
    """Follow a run until it stops, then print its score."""
    from evaluator.cli.connection import Target
    from evaluator.cli.watching import follow

    raise typer.Exit(follow(Target(server), lambda c: [c.get_run(run_id)], as_json, owned=False))
