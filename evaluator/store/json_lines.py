"""Reads untrusted JSON Lines within limits. A value takes some 80 bytes once it is parsed, and as
few as two in the text, so the values of a line are counted first."""

import json
from collections.abc import Callable
from typing import Any

from evaluator.errors import InputError

MOST_BYTES = 1 << 30
LONGEST_LINE = 128 << 20
MOST_VALUES = 2_000_000
_PIECE = 1 << 20


class Lines:
    def __init__(self, readline: Callable[[int], bytes]) -> None:
        self._readline = readline
        self._bytes = 0
        self._kept_values = 0

    def read(self, kept: bool = False) -> Any:
        """The next line's value, or None at the end. Lines that are `kept` share one limit."""
        if not (line := self._readline(LONGEST_LINE)):
            return None
        self._bytes += len(line)
        room = MOST_VALUES - (self._kept_values if kept else 0)
        if (
            len(line) == LONGEST_LINE
            or self._bytes > MOST_BYTES
            or (values := _values(line, room)) > room
        ):
            raise InputError(
                f"A bundle may unpack to {MOST_BYTES >> 20} MiB, and one trial to "
                f"{LONGEST_LINE >> 20} MiB and {MOST_VALUES:,} JSON values. "
                "Export fewer runs at a time.",
                "source",
            )
        self._kept_values += values if kept else 0
        return json.loads(line.decode())


def _values(line: bytes, most: int) -> int:
    """Stops counting past `most`."""
    count, in_string, escape = 0, False, b""
    for start in range(0, len(line), _PIECE):
        piece = (escape + line[start : start + _PIECE]).replace(b"\\\\", b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.replace(b'\\"', b"").split(b'"')
        count += sum(map(b"".join(parts[in_string::2]).count, (b",", b"[", b"{")))
        in_string ^= len(parts) % 2 == 0
        if count > most:
            break
    return count
