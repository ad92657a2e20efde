"""`evaluator cache`."""

from dataclasses import asdict
from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag


def cache(
    prune: Annotated[
        bool, flag("--prune", None, "Remove the verdicts and environments that are not in use.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Show what takes space on this machine, and free it."""
    from rich.filesize import decimal

    from evaluator import pruning
    from evaluator.cli.terminal import add_row, out, print_json, print_out, table

    limit, parts = pruning.limit_bytes(), pruning.usage()
    before = sum(part.bytes for part in parts)
    if prune:
        pruning.prune()
        parts = pruning.usage()
    total = sum(part.bytes for part in parts)
    freed = max(0, before - total)
    if as_json:
        figures = {"bytes": total, "freed_bytes": freed, "limit_bytes": limit}
        print_json({"parts": [asdict(part) for part in parts], **figures})
        return
    rows = table(("",), ("size", "entries"), ("folder",))
    for part in parts:
        add_row(rows, part.name, decimal(part.bytes), f"{part.entries:,}", part.folder)
    out.print(rows)
    print_out(f"\nFreed {decimal(freed)}." if prune else "\n`evaluator cache --prune` frees space.")
    print_out(f"The first three are held to {decimal(limit)} together (EVALUATOR_CACHE_GB).")
