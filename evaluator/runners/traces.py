"""Reads stack traces of any language."""

import re

# path:12, path(12), "path", line 12 and path on line 12
PLACE = re.compile(r'(?<![\w./@+-])([\w./@+-]+\.\w+)(?::|\(|", line | on line )(\d{1,7})\b')
_LONGEST_CYCLE = 12


def fold_repeats(text: str) -> str:
    """Keeps one of each run of repeated lines or groups of lines, as recursion prints them."""
    lines, kept, at = text.split("\n"), [], 0
    while at < len(lines):
        size, times = _cycle(lines, at)
        kept += lines[at : at + size]
        if times > 1:
            what = "line above repeats" if size == 1 else f"{size} lines above repeat"
            # How often depends on the size of the stack, which differs from run to run.
            kept.append(f"  [the {what} {'many' if times > 20 else times - 1} more times]")
        at += size * times
    return "\n".join(kept)


def _cycle(lines: list[str], at: int) -> tuple[int, int]:
    """The size of the group that repeats from this line on, and how often it stands there."""
    for size in range(1, _LONGEST_CYCLE + 1):
        if at + 3 * size > len(lines) or lines[at] != lines[at + size]:
            continue
        group, times = lines[at : at + size], 1
        while lines[at + times * size : at + (times + 1) * size] == group:
            times += 1
        # The rows of an expected value may repeat too, and those must stay.
        if times > 2 and any(map(PLACE.search, group)):
            return size, times
        if times > 2:
            return size * times, 1
    return 1, 1
