"""`evaluator report`."""

from pathlib import Path
from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag


def report(
    run_ids: flags.RunIds,
    output: Annotated[Path, flag("--output", "FILE", "The HTML file.")] = Path("report.html"),
    title: Annotated[str, flag("--title", "TEXT", "The page's heading.")] = "Code-editing results",
    hide_tests: flags.HideTests = False,
    server: flags.Server = None,
) -> None:
    """Write one HTML file that works offline, with charts and every transcript."""
    from evaluator.analysis.report import render
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.documents import full_documents
    from evaluator.cli.output import check_file, save_file
    from evaluator.cli.terminal import print_err

    check_file(output)
    with connect(Target(server)) as client:
        runs = full_documents(client, run_ids, transcripts=True, hide_tests=hide_tests)
    save_file(output, render(runs, title, hide_tests))
    print_err(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
