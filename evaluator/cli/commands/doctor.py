"""`evaluator doctor`."""

from dataclasses import asdict

import typer

from evaluator.cli import flags
from evaluator.cli.exits import ExitCode


def doctor(as_json: flags.Json = False) -> None:
    """Say what this machine has for grading, and how to get the rest."""
    from evaluator import folders
    from evaluator.cli.formatting import coloured
    from evaluator.cli.terminal import add_row, out, print_json, print_out, table
    from evaluator.grading.doctor import inspect

    findings = inspect()
    places = {"home": str(folders.home()), "cache": str(folders.cache())}
    has_sandbox = any(finding.name == "sandbox" and finding.ready for finding in findings)
    code = ExitCode.DONE if has_sandbox else ExitCode.FAULT
    if as_json:
        print_json({"findings": [asdict(finding) for finding in findings], **places})
        raise typer.Exit(code)
    rows = table(("needed", "status", "detail"))
    for finding in findings:
        detail = "\n".join(filter(None, (finding.detail, "" if finding.ready else finding.remedy)))
        add_row(rows, finding.name, coloured("ready" if finding.ready else "missing"), detail)
    out.print(rows)
    print_out(f"\nRuns are kept in {places['home']} (EVALUATOR_HOME).")
    print_out(f"Toolchains and caches are kept in {places['cache']} (EVALUATOR_CACHE).")
    raise typer.Exit(code)
