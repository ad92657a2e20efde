"""`evaluator validate`."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.exits import ExitCode
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import takes
from evaluator.spec.options import FILTERS, Choices

if TYPE_CHECKING:
    from evaluator_client import v1


@takes(*FILTERS, "jobs", "test_timeout", "use_cache", "sandbox")
def validate(
    suite: flags.Suite = "starter",
    *,
    choices: Choices,
    repeat: Annotated[
        int, flag("--repeat", "N", "Run N times, to find flaky tests.", min=1, max=1000)
    ] = 1,
    no_sandbox: flags.NoSandbox = False,
    ray: flags.Ray = None,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Check that each exercise's reference passes and its stub fails."""
    from evaluator_client import to_dict, v1

    from evaluator.cli import requests
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.progress import Bars
    from evaluator.cli.terminal import print_json
    from evaluator.cli.uploading import reachable
    from evaluator.cli.watching import show_notice
    from evaluator.suites.order import natural

    spec = requests.run_spec({**requests.from_flags(choices), "suite": suite})
    request = v1.ValidateExercisesRequest(
        selection=spec.selection, grading=spec.grading, repeat=repeat
    )
    results: list[v1.Validation] = []
    target = Target(server, choices.get("jobs"), no_sandbox, ray, choices.get("sandbox"))
    with connect(target) as client, Bars() as bars:
        request.selection.suite = reachable(client, server, request.selection.suite)
        for event in client.validate_exercises(request):
            if event.HasField("notice"):
                show_notice(bars, event.notice)
            elif event.HasField("validation"):
                results.append(event.validation)
                bars.clear_notice()
            bars.update("validate", "validating", len(results), event.total)
    results.sort(key=lambda result: natural(result.exercise))
    if as_json:
        print_json({"exercises": [to_dict(result) for result in results]})
    else:
        _print_results(results)
    # An exercise may lack a reference; one whose stub passes gives away a pass.
    valid = all(r.status in (v1.VALIDITY_OK, v1.VALIDITY_NO_REFERENCE) for r in results)
    raise typer.Exit(ExitCode.DONE if valid else ExitCode.FAULT)


def _print_results(results: Sequence["v1.Validation"]) -> None:
    from evaluator.cli.formatting import coloured, counted, word
    from evaluator.cli.terminal import add_row, out, print_out, table

    rows = table(("exercise", "status"), ("tests",), ("detail",))
    for result in results:
        detail = "\n".join(filter(None, [result.detail.strip(), *result.flaky_tests]))
        status = coloured(word(result, "status"))
        add_row(rows, result.exercise, status, str(result.tests_total), detail)
    out.print(rows)
    counts = Counter(word(result, "status") for result in results).most_common()
    print_out(f"\n{counted(len(results), 'exercise')}: {', '.join(f'{n} {s}' for s, n in counts)}")
