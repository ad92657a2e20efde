"""`evaluator setup`."""

from typing import Annotated

import typer


def setup(
    languages: Annotated[
        list[str] | None, typer.Argument(metavar="[LANGUAGE]...", help="The default is all.")
    ] = None,
) -> None:
    """Install the sandbox and toolchains now, rather than during the first run."""
    from evaluator.cli.progress import Bars
    from evaluator.cli.terminal import print_out
    from evaluator.grading.doctor import set_up

    with Bars() as bars:
        set_up(languages or [], bars.notice)
    print_out(f"Ready to grade {', '.join(languages) if languages else 'every language'}.")
