"""The list of commands."""

from typing import Annotated

import typer

from evaluator import __version__
from evaluator.cli.commands import (
    audit,
    cache,
    cancel,
    compare,
    delete,
    doctor,
    export,
    import_,
    mine,
    new,
    overlap,
    regrade,
    report,
    resume,
    run,
    serve,
    setup,
    show,
    suites,
    validate,
    watch,
)
from evaluator.cli.commands.list import list_runs
from evaluator.cli.help import GroupedHelp

# Plain help: rendering it with rich would double the start-up time.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"evaluator {__version__}")
        raise typer.Exit


@app.callback()
def _evaluator(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measures how well language models edit code."""


app.command(cls=GroupedHelp)(run.run)
app.command("list")(list_runs)
app.command()(show.show)
app.command()(watch.watch)
app.command()(cancel.cancel)
app.command()(resume.resume)
app.command()(delete.delete)
app.command()(compare.compare)
app.command()(report.report)
app.command()(export.export)
app.command()(regrade.regrade)
app.command("import")(import_.import_results)
app.command()(suites.suites)
app.command()(validate.validate)
app.command()(audit.audit)
app.command()(new.new)
app.command()(mine.mine)
app.command()(overlap.overlap)
app.command()(serve.serve)
app.command()(doctor.doctor)
app.command()(setup.setup)
app.command()(cache.cache)
