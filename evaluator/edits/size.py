"""How large a change is."""

from collections import Counter
from collections.abc import Mapping

from evaluator.edits.document import split_lines


def lines_changed(before: Mapping[str, str], after: Mapping[str, str]) -> int:
    """Lines added plus lines removed. One that only moves within its file is neither."""
    total = 0
    for path in before.keys() | after.keys():
        if before.get(path) != after.get(path):
            lines = Counter(split_lines(before.get(path, "")))
            lines.subtract(split_lines(after.get(path, "")))
            total += sum(map(abs, lines.values()))
    return total
