"""`evaluator new`."""

from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.flags import flag


def new(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A flat suite, or a new folder.")],
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="Its name (default: the next taskN).")
    ] = None,
    language: Annotated[
        str | None,
        flag(
            "--language",
            "L",
            "php, python, javascript or rust (default: the suite's, else python).",
        ),
    ] = None,
) -> None:
    """Start a suite of your own, or add a task to one."""
    from evaluator.cli.terminal import print_out
    from evaluator.suites.scaffold import scaffold

    root = flags.typed_path(folder)
    for path in scaffold(root, task, language):
        print_out(f"Wrote {path}")
    print_out(
        f"\nPut your own task in these files, then run: evaluator validate {flags.as_suite(root)}"
    )
