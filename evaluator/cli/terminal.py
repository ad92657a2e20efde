"""Printing. Text from models, tests and servers is only ever text: no markup, no escape codes."""

import json
import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evaluator.analysis.text import visible
from evaluator.cli.spec_flags import with_flags

_PIPE_WIDTH = 200


def _console(stderr: bool) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


out = _console(stderr=False)
err = _console(stderr=True)


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def one_line(text: str, most: int | None = None) -> str:
    line = " ".join(text.split())
    return line if most is None or len(line) <= most else f"{line[: most - 1]}…"


def print_out(text: str | Text = "", style: str = "") -> None:
    """A result, on stdout."""
    out.print(plain(text, style) if isinstance(text, str) else text, soft_wrap=True)


def print_wrapped(text: str | Text, style: str = "", to: Console = out) -> None:
    """Prose, which a terminal breaks between words. Code and commands go through `print_out`."""
    line = plain(text, style) if isinstance(text, str) else text
    to.print(line, soft_wrap=not to.is_terminal)


def print_err(text: str, style: str = "") -> None:
    """Anything else, on stderr."""
    err.print(plain(text, style), soft_wrap=True)


def print_error(text: str) -> None:
    err.print(Text("error: ", "bold red") + plain(one_line(with_flags(text))), soft_wrap=True)


def print_json(document: object) -> None:
    json.dump(document, sys.stdout, indent=2)
    print(flush=True)


def table(left: Sequence[str], right: Sequence[str] = (), last: Sequence[str] = ()) -> Table:
    """Columns of words, then of figures, then of words again."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in (*left, *right, *last):
        justify = "right" if header in right else "left"
        made.add_column(plain(header), justify=justify, overflow="fold")  # type: ignore[arg-type]
    return made


def add_row(to: Table, *cells: str | Text, style: str = "") -> None:
    to.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in cells), style=style)


def print_fitted(rows: Table, spare: Sequence[str]) -> None:
    """Leaves out `spare` columns, first ones first, until the table fits the terminal."""
    unbounded = out.options.update(max_width=10_000)
    if not out.is_terminal:
        # A row stays one line, for grep.
        rows.width = out.measure(rows, options=unbounded).maximum
        out.print(rows, crop=False)
        return
    for header in spare:
        if out.measure(rows, options=unbounded).maximum <= out.width:
            break
        # A new table numbers the columns afresh; their padding depends on it.
        rows.columns = Table(*(each for each in rows.columns if str(each.header) != header)).columns
    out.print(rows)
