"""Dropping a chat template's control tokens from around the edits of a reply."""

import re
from collections.abc import Sequence

from evaluator.edits.content import Content, without_quotations
from evaluator.edits.dialects import CONTROL_TOKEN

_RUN = re.compile(rf"(?>(?:(?:{CONTROL_TOKEN.pattern})[ \t]*+)+)")


def without_control_tokens(lines: Sequence[str]) -> list[str]:
    if not any(map(CONTROL_TOKEN.search, lines)):
        return list(lines)
    content, kept = Content(), []
    last = max(i for i, line in enumerate(lines) if line.strip())
    for index, line in enumerate(lines):
        bare = _without_any(line)
        closes_on_last_line = index == last and bare.endswith("```")
        # A token before a hunk's sign or a fence is content if the line is, with it in place.
        outside = not content.holds(line) or (line.startswith(bare) and not content.holds(bare))
        kept.append(bare if outside or closes_on_last_line else line)
        content.feed(kept[-1])
    return kept if content.seen else _trimmed(lines)


def end_of_leading_tokens(line: str) -> int:
    start = len(line) - len(line.lstrip())
    run = _RUN.match(line, start)
    return run.end() if run else start


def _without_any(line: str) -> str:
    if not CONTROL_TOKEN.search(line):
        return line
    unquoted = without_quotations(line)
    return _RUN.sub(lambda run: run[0] if unquoted[run.start()] == " " else "", line)


def _trimmed(lines: Sequence[str]) -> list[str]:
    """A reply with no fence may be all source, so only the tokens at its two ends go."""
    text = "\n".join(lines)
    start, stop = 0, len(text)
    runs = list(_RUN.finditer(text))
    for run in runs:
        if text[start : run.start()].strip():
            break
        start = run.end()
    for run in reversed(runs):
        if text[run.end() : stop].strip():
            break
        stop = run.start()
    return text[start:stop].split("\n")
