"""`evaluator compare`."""

from evaluator.cli import flags
from evaluator.errors import InputError


def compare(
    run_ids: flags.RunIds, server: flags.Server = None, as_json: flags.Json = False
) -> None:
    """Pair runs by exercise, and say whether they differ by more than noise."""
    from evaluator.cli.comparisons import comparisons, print_comparisons
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.terminal import print_json

    if len(run_ids) < 2:
        raise InputError("compare needs two runs or more. `evaluator list` shows them.")
    with connect(Target(server)) as client:
        runs = [client.get_run(run_id) for run_id in run_ids]
        found = comparisons(client, runs)
    if as_json:
        print_json({"comparisons": found})
    else:
        print_comparisons(runs, found)
