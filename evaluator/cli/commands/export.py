"""`evaluator export`."""

import sys
from pathlib import Path
from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.errors import InputError


def export(
    run_ids: flags.RunIds,
    kind: Annotated[
        str,
        flag(
            "--format",
            "NAME",
            "tsv, csv, jsonl, junit, aider-yaml, predictions, sft, preference, html, bundle "
            "or files.",
        ),
    ],
    output: Annotated[
        Path | None,
        flag("--output", "PATH", "A file (default: stdout), or for files a folder (./export)."),
    ] = None,
    hide_tests: flags.HideTests = False,
    server: flags.Server = None,
) -> None:
    """Write runs in a format that other tools read."""
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.formatting import counted
    from evaluator.cli.output import (
        check_file,
        received_files,
        save_file,
        save_folder,
        write_stdout,
    )
    from evaluator.cli.terminal import print_err

    if kind == "bundle" and not output and sys.stdout.isatty():
        raise InputError("A bundle is not text. Name a file with --output.")
    with connect(Target(server)) as client:
        files = received_files(client.export_runs(run_ids, kind, hide_tests=hide_tests))
    if (single := files.get("")) is None:
        folder = output or Path("export")
        save_folder(folder, files)
        print_err(f"Wrote {counted(len(files), 'file')} under {folder}.")
    elif output:
        check_file(output)
        save_file(output, single)
        print_err(f"Wrote {output}.")
    else:
        write_stdout(single)
