"""`evaluator export`."""

from pathlib import Path
from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.errors import InputError


def export(
    run_ids: flags.RunIds,
    kind: Annotated[str, flag("--format", "NAME", "tsv, csv, jsonl, junit, aider-yaml or files.")],
    output: Annotated[
        Path | None,
        flag("--output", "PATH", "A file (default: stdout), or for files a folder (./export)."),
    ] = None,
    hide_tests: flags.HideTests = False,
    server: flags.Server = None,
) -> None:
    """Write runs in a format that other tools read."""
    from evaluator.analysis.exports import FORMATS, WITH_TRANSCRIPTS, export_files
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.documents import full_documents
    from evaluator.cli.formatting import counted
    from evaluator.cli.output import check_file, save_file, save_folder, write_stdout
    from evaluator.cli.terminal import print_err

    if kind not in (known := [*FORMATS, "files"]):
        raise InputError(f"There is no format {kind!r}. Use one of: {', '.join(known)}.")
    if output and kind != "files":
        check_file(output)
    with connect(Target(server)) as client:
        runs = full_documents(client, run_ids, kind in WITH_TRANSCRIPTS, hide_tests)
    if kind == "files":
        files, folder = export_files(runs), output or Path("export")
        save_folder(folder, files)
        print_err(f"Wrote {counted(len(files), 'file')} under {folder}.")
    elif output:
        save_file(output, FORMATS[kind](runs))
        print_err(f"Wrote {output}.")
    else:
        write_stdout(FORMATS[kind](runs))
