"""Standard output and error that are closed, full, or read by a program that has left."""

import io
import os
import sys
from typing import Any, TextIO

from evaluator.errors import EvaluatorError


class _Output(io.FileIO):
    """After a fault it discards what it is given, so that the command can end in good order."""

    _failed = False

    def write(self, data: Any) -> int:
        try:
            if not self._failed:
                return super().write(data)
        except OSError as error:
            self._failed = True
            # A reader that has had enough, as `head` does, is no error.
            if self.fileno() == 1 and not isinstance(error, BrokenPipeError):
                raise EvaluatorError(f"Cannot write the output: {error.strerror}.") from None
        return len(data)


def guard_streams() -> None:
    sys.stdout, sys.stderr = _guarded(sys.stdout, 1), _guarded(sys.stderr, 2)


def _guarded(stream: TextIO | None, descriptor: int) -> TextIO:
    if stream is None:
        # It was closed, and the next file to be opened would take its place.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return io.TextIOWrapper(
        io.BufferedWriter(_Output(descriptor, "w", closefd=False)),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",
        line_buffering=descriptor == 2 or os.isatty(descriptor),
    )
