"""`evaluator import`."""

from pathlib import Path
from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.spec_flags import takes
from evaluator.errors import InputError
from evaluator.spec.options import Choices


@takes("name", "label")
def import_results(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="One run of Aider's benchmark.")],
    choices: Choices,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Store the results of Aider's benchmark as a run, marked as imported."""

    from evaluator.cli import requests, watching
    from evaluator.cli.connection import Target, connect
    from evaluator.runs.importing import results_in

    source = requests.absolute(folder, "FOLDER")
    path = Path(source)
    files = [str(each.relative_to(path)) for each in results_in(path)]
    with connect(Target(server)) as client:
        if server:
            try:
                source = client.upload(path, files)
            except OSError as error:
                raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        run = client.create_run(requests.run_spec({**choices, "imported": source}))
        watching.print_results(client, [run], as_json)
