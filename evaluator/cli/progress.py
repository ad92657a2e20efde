"""Progress on stderr: live bars on a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from evaluator.cli.terminal import err, one_line, plain, print_err

_LOG_SECONDS = 10
_NOTICE = "notice"


class Bars:
    def __init__(self) -> None:
        self._live = Progress(
            _text("{task.description}"),
            BarColumn(bar_width=16),
            TimeElapsedColumn(),
            _text("{task.fields[status]}"),
            console=err,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
            disable=not err.is_terminal,
        )
        self._bars: dict[str, TaskID] = {}
        self._logged: dict[str, float] = {}
        self._notice = ""

    def __enter__(self) -> Self:
        if err.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if err.is_terminal:
            self._live.stop()

    def update(self, key: str, title: str, done: int, total: int, status: str = "") -> None:
        status = f"{done}/{total}  {status}".strip()
        self._show(key, title, done, total, status)
        now = time.monotonic()
        if not err.is_terminal and now - self._logged.setdefault(key, now) >= _LOG_SECONDS:
            self._logged[key] = now
            print_err(f"{title}: {status}")

    def notice(self, message: str, fraction: float | None) -> None:
        """Set-up work, on a bar of its own until that work is done."""
        if not err.is_terminal and message != self._notice:
            print_err(one_line(message))
        self._notice = message
        if fraction is not None and fraction >= 1:
            self.clear_notice()
        elif fraction is None:
            if _NOTICE in self._bars and self._live.tasks[-1].total is not None:
                self.clear_notice()
            self._show(_NOTICE, message, 0, None, "")
        else:
            self._show(_NOTICE, message, fraction, 1, f"{fraction:.0%}")

    def clear_notice(self) -> None:
        if _NOTICE in self._bars:
            self._live.remove_task(self._bars.pop(_NOTICE))

    def _show(self, key: str, title: str, done: float, total: float | None, status: str) -> None:
        title = plain(one_line(title, 70)).plain
        if key not in self._bars:
            self._bars[key] = self._live.add_task(title, total=total, status=status)
        bar = self._bars[key]
        self._live.update(bar, description=title, completed=done, total=total, status=status)


def _text(template: str) -> TextColumn:
    return TextColumn(template, markup=False, table_column=Column(overflow="ellipsis"))
