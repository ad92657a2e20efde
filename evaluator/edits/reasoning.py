"""Separating a model's answer from its reasoning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

from evaluator.edits.content import Content, without_quotations
from evaluator.edits.control_tokens import end_of_leading_tokens, without_control_tokens
from evaluator.edits.dialects import CONTROL_TOKEN, TAG
from evaluator.edits.document import BOM, split_lines

_QUOTE = re.compile("[`\"']")


@dataclass(frozen=True)
class Answer:
    lines: list[str]
    """What is parsed for edits."""
    still_reasoning: bool = False
    had_control_tokens: bool = False


def read_answer(reply: str) -> Answer:
    said = without_reasoning(split_lines(reply.removeprefix(BOM)))
    if said is None:
        return Answer([], still_reasoning=True)
    lines = without_control_tokens(said)
    from_first_text = list(dropwhile(lambda line: not line.strip(), lines))
    return Answer(from_first_text, had_control_tokens=lines != said)


def answer_of(reply: str) -> str:
    """The part that is parsed for edits. Empty if the reasoning never ends."""
    return "\n".join(read_answer(reply).lines).strip()


def without_reasoning(lines: Sequence[str]) -> list[str] | None:
    """None if the reasoning never ends."""
    if not any(map(TAG.search, lines)):
        return list(lines)
    answer = _answer(lines, sloppy=False)
    # Reasoning often drops a draft half way, and its open fence then hides the closing tag.
    return _answer(lines, sloppy=True) if answer is None else answer


def _answer(lines: Sequence[str], *, sloppy: bool) -> list[str] | None:
    answer: list[str] = []
    content, dialect = Content(), ""
    for line in lines:
        first = TAG.search(line)
        # A tag may follow a closing fence or marker on its line.
        before = CONTROL_TOKEN.sub("", line[: first.start()] if first else line)
        inside = content.holds(line) and (not before or content.holds(before))
        searched = first and (not inside or (sloppy and dialect))
        tags = _tags(line, inside, dialect) if searched else []
        start = 0
        for tag in tags:
            role, name = _meaning(tag)
            if role == "opens":
                answer.append(line[start : tag.start()])
            elif not dialect:
                answer = []
            dialect, start = name if role == "opens" else "", tag.end()
        rest = line[start:].lstrip() if tags else line
        if tags:
            content = Content()
        content.feed(rest if inside or tags else CONTROL_TOKEN.sub("", rest))
        if not dialect:
            answer.append(rest)
    return None if dialect else answer


def _tags(line: str, inside: bool, dialect: str) -> list[re.Match[str]]:
    """The tags that begin or end reasoning, without those that the line only talks about."""
    found = list(TAG.finditer(line))
    first, last = end_of_leading_tokens(line), len(line.rstrip())
    unquoted = without_quotations(line)
    tags = []
    for tag in found:
        role, name = _meaning(tag)
        if dialect and (role, name) != ("closes", dialect):
            continue
        start, end = tag.span()
        quoted = unquoted[start] == " "
        if dialect:
            # Quotation marks in reasoning need not pair up, so only those that touch it count.
            touched = _QUOTE.match(line, start - 1) and _QUOTE.match(line, end)
            real = not (quoted and touched) and (not inside or line.startswith("```", end))
        else:
            real = not quoted and "closes" in (role, _meaning(found[-1])[0])
        if real or start <= first or end == last:
            tags.append(tag)
            dialect = name if role == "opens" else ""
    return tags


def _meaning(tag: re.Match[str]) -> tuple[str, str]:
    """Whether it opens or closes, and its dialect."""
    role, _, dialect = str(tag.lastgroup).partition("_")
    return role, dialect
