"""Progress on stderr: live bars on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterable
from typing import Self

from rich.console import RenderableType
from rich.padding import Padding
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from evaluator.cli.formatting import duration
from evaluator.cli.terminal import err, one_line, plain, print_err

_LOG_SECONDS = 10
_NOTICE = "notice"


class _Display(Progress):
    """Each bar has its details below it, where they can wrap."""

    def get_renderables(self) -> Iterable[RenderableType]:
        for task in self.tasks:
            yield self.make_tasks_table([task])
            if details := task.fields["details"]:
                yield Padding(plain(details, "dim"), (0, 0, 0, 2))


class Bars:
    def __init__(self) -> None:
        self._live = _Display(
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
        self._began: dict[str, tuple[float, int]] = {}
        """When each bar was first shown, and how much was done by then."""
        self._notice = ""

    def __enter__(self) -> Self:
        if err.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if err.is_terminal:
            self._live.stop()

    def update(self, key: str, title: str, done: int, total: int, details: str = "") -> None:
        now, status = time.monotonic(), f"{done}/{total}"
        began, earlier = self._began.setdefault(key, (now, done))
        if earlier < done < total:
            status += f", about {duration((now - began) / (done - earlier) * (total - done))} left"
        self._show(key, title, done, total, status, details)
        if not err.is_terminal and now - self._logged.setdefault(key, now) >= _LOG_SECONDS:
            self._logged[key] = now
            print_err(f"{title}: {status}  {details}".strip())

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

    def _show(
        self, key: str, title: str, done: float, total: float | None, status: str, details: str = ""
    ) -> None:
        title = plain(one_line(title, 70)).plain
        if key not in self._bars:
            self._bars[key] = self._live.add_task(
                title, total=total, status=status, details=details
            )
        bar = self._bars[key]
        self._live.update(
            bar, description=title, completed=done, total=total, status=status, details=details
        )


def _text(template: str) -> TextColumn:
    return TextColumn(template, markup=False, table_column=Column(overflow="ellipsis"))
