"""`evaluator import`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.spec_flags import takes
from evaluator.errors import InputError
from evaluator.spec.options import Choices


@takes("name", "label")
def import_results(
    typed: Annotated[
        str,
        typer.Argument(
            metavar="PATH", help="A bundle, or the folder of one run of Aider's benchmark."
        ),
    ],
    choices: Choices,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Store the runs of a bundle, or the results of Aider's benchmark."""
    from evaluator.cli import requests, watching
    from evaluator.cli.connection import Target, connect
    from evaluator.runs.importing import results_in

    source = requests.absolute(typed, "PATH")
    path = Path(source)
    is_bundle = os.path.isfile(path)  # noqa: PTH113
    if is_bundle and choices:
        raise InputError("A bundle's runs keep their names and labels. Leave those options out.")
    files = None if is_bundle else [str(each.relative_to(path)) for each in results_in(path)]
    with connect(Target(server)) as client:
        if server:
            try:
                source = client.upload(path, files)
            except OSError as error:
                raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        if is_bundle:
            runs = client.import_runs(source)
        else:
            runs = [client.create_run(requests.run_spec({**choices, "imported": source}))]
        watching.print_results(client, runs, as_json)
