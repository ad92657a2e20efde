"""`evaluator report`."""

from pathlib import Path
from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag


def report(
    run_ids: flags.RunIds,
    output: Annotated[Path, flag("--output", "FILE", "The HTML file.")] = Path("report.html"),
    title: Annotated[str | None, flag("--title", "TEXT", "The page's heading.")] = None,
    hide_tests: flags.HideTests = False,
    server: flags.Server = None,
) -> None:
    """Write one HTML file that works offline, with charts and every transcript."""
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.output import check_file, received_files, save_file
    from evaluator.cli.terminal import print_err

    check_file(output)
    with connect(Target(server)) as client:
        pieces = client.export_runs(run_ids, "html", hide_tests=hide_tests, title=title)
        [page] = received_files(pieces).values()
    save_file(output, page)
    print_err(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
