"""`evaluator compare`."""

from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.errors import InputError


def compare(
    run_ids: flags.RunIds,
    first_try: Annotated[bool, flag("--first-try", None, "Count only first attempts.")] = False,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Pair runs by exercise, and say whether they differ by more than noise."""
    from evaluator_client import to_dict, v1

    from evaluator.cli.comparisons import print_comparisons
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.terminal import print_json

    if len(run_ids) < 2:
        raise InputError("compare needs two runs or more. `evaluator list` shows them.")
    with connect(Target(server)) as client:
        runs = [client.get_run(run_id) for run_id in run_ids]
        request = v1.CompareRunsRequest(run_ids=[run.id for run in runs], first_try=first_try)
        found = to_dict(client.compare(request))
    if as_json:
        print_json(found)
    else:
        print_comparisons(runs, found, first_try)
