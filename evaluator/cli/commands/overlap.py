"""`evaluator overlap`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.flags import flag

if TYPE_CHECKING:
    from evaluator.overlap import Overlap


def overlap(
    suite: flags.Suite,
    corpus: Annotated[
        list[str],
        typer.Argument(
            metavar="CORPUS...", help="JSON Lines or text files, compressed or not, or folders."
        ),
    ],
    threshold: Annotated[
        float, flag("--threshold", "SHARE", "How much of a text makes a near copy, up to 1.")
    ] = 0.5,
    as_json: flags.Json = False,
) -> None:
    """Find the tasks whose prompt or reference is in a training set."""
    from evaluator.cli.progress import Bars
    from evaluator.cli.terminal import print_json
    from evaluator.overlap import find_overlap
    from evaluator.suites import load_suite

    exercises = load_suite(suite).exercises
    with Bars() as bars:
        bars.notice("Searching the corpus", None)
        found = find_overlap(exercises, [flags.typed_path(each) for each in corpus], threshold)
    if as_json:
        print_json({"exercises_searched": len(exercises), **asdict(found)})
    else:
        _print_overlap(found, len(exercises))


def _print_overlap(found: "Overlap", exercises: int) -> None:
    from evaluator.cli.formatting import counted
    from evaluator.cli.terminal import add_row, out, print_err, print_out, table

    rows = table(("exercise", "part", "match"), ("share", "records"), ("closest",))
    for finding in found.findings:
        place = finding.places[0]
        part = " ".join(filter(None, (finding.part, finding.file)))
        figures = (f"{place.share:.0%}", str(finding.records))
        add_row(rows, finding.exercise, part, place.match, *figures, f"{place.path}:{place.line}")
    if found.findings:
        out.print(rows)
        print_out()
    flagged = len({finding.exercise for finding in found.findings})
    files = counted(found.files_searched, "file")
    print_out(f"{flagged} of {counted(exercises, 'exercise')} found in {files}.")
    if found.too_short:
        parts = dict.fromkeys(f"{each.exercise} ({each.part})" for each in found.too_short)
        print_err(f"Too short to search for: {', '.join(parts)}.", "yellow")
    if found.files_skipped:
        names = ", ".join(found.first_skipped)
        more = ", …" if found.files_skipped > len(found.first_skipped) else ""
        print_err(
            f"Not text, so skipped: {counted(found.files_skipped, 'file')} ({names}{more}).",
            "yellow",
        )
