"""The arguments and options that several commands share."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from evaluator.errors import InputError


def flag(name: str, metavar: str | None, help: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=help, **more)


RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, or the start of it.")]
Suite = Annotated[
    str,
    Argument(
        metavar="SUITE",
        help="A folder, a JSON Lines file, a git URL (URL@REV) or a name that `suites` lists.",
    ),
]
Server = Annotated[
    str | None, flag("--server", "HOST:PORT", "Use this service instead of working locally.")
]
Json = Annotated[bool, flag("--json", None, "Print one JSON document.")]
NoSandbox = Annotated[
    bool, flag("--no-sandbox", None, "Run solutions with all your rights. Runs record this.")
]
Detach = Annotated[bool, flag("--detach", None, "With --server: print the run's id and return.")]
Ray = Annotated[
    str | None, flag("--ray", "ADDRESS", "Run tests on this Ray cluster; local starts one.")
]
FailUnder = Annotated[
    float | None, flag("--fail-under", "RATE", "Exit with 3 under this solve rate, such as 0.8.")
]
Baseline = Annotated[
    str | None, flag("--baseline", "RUN", "Exit with 3 on a significant drop from this run.")
]
RunIds = Annotated[list[str], Argument(metavar="RUN...", help="Ids of runs, or their starts.")]
HideTests = Annotated[
    bool, flag("--hide-tests", None, "Leave out the hidden tests' names, output and feedback.")
]


def typed_path(typed: str) -> Path:
    if not typed.strip():
        raise InputError("A path is empty. Write . for the current folder.")
    # Unlike its pathlib twin, this doesn't raise on an unknown user.
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def enum_value(enum: Any, name: str, typed: str | None) -> Any:
    """The value of a protobuf enum, from its short word."""
    known = {key.removeprefix(f"{name.upper()}_").lower(): n for key, n in enum.items() if n}
    if typed is not None and typed not in known:
        raise InputError(f"There is no {name} {typed!r}. Use one of: {', '.join(known)}.")
    return known.get(typed, 0)


def as_suite(folder: Path) -> str:
    """How to type it as SUITE in a shell, even if it is called like a bundled suite."""
    from evaluator.suites import SourceKind, source_kind

    is_plain = source_kind(str(folder)) is SourceKind.FOLDER
    return shlex.quote(str(folder) if is_plain else f"./{folder}")
