"""Finds a task's answer, by its content, in what a solver would be shown. Pure."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache
from pathlib import PurePosixPath

from evaluator.mining.grammar import descendants, parse
from evaluator.tree import Link, Tree

Run = tuple[str, ...]
"""A few tokens in a row."""

# Without what a bundler, a formatter or a source map changes: spaces, quotes and escapes.
_TOKEN = re.compile(r"(?<!\\)\w+|(?<=\\[nrt])\w+|[^\s\w;,'\"`\\]")
_PUBLIC_NAME = re.compile(
    r"(?:\.|\b(?:function|class|def|export const) )([A-Za-z]\w{2,})|[\"']([\w -]{4,})[\"']"
)
_BUILT = re.compile(r"\.([cm]?js|map|pyc|class|wasm)$")
_OPERATORS = frozenset("()[]{}=+*/<>%&|!-")
_RUN = 6
_MOST = 0.6
_MINIFIED_LINE = 250


def new_code(solved: Mapping[str, str], given: Iterable[str]) -> frozenset[Run]:
    """What a solver must come up with. Comments say what a message may say too."""
    written = (_runs(part) for path, text in solved.items() for part in _between_prose(path, text))
    new = frozenset().union(*written).difference(*map(_runs, given))
    return frozenset(run for run in new if 1 < sum(t in _OPERATORS for t in run) < _RUN)


def holding(code: Set[Run], files: Tree) -> list[str]:
    """The files that have most of this code."""
    words = {word for run in code for word in run if word[0].isalpha()}
    longest = [word.encode() for word in sorted(words, key=lambda w: (-len(w), w))[:8]]
    return [
        path
        for path, data in (files.items() if code else ())
        if not isinstance(data, Link)
        and 2 * sum(word in data for word in longest) >= len(longest)
        and len(code & _runs_in(data)) >= _MOST * len(code)
    ]


def unspoilt(path: str, sound: str, faulty: str, files: Tree) -> list[str]:
    """The files that have the function which holds a fault, as it was."""
    start = _alike(sound, faulty)
    end = len(sound) - _alike(sound[start:][::-1], faulty[start:][::-1])
    parsed = parse(path, sound)
    nodes = descendants(parsed[1], parsed[0].functions) if parsed else []
    around = (n for n in nodes if n.range().start.index <= start and end <= n.range().end.index)
    function = next((node.text() for node in around), sound[max(0, start - 80) : end + 80])
    found = holding(_runs(function), files)
    lost = _runs(function) - _runs(faulty)
    return holding(lost, {each: files[each] for each in found}) if lost else found


def copies_of(source: str, files: Tree) -> list[str]:
    return holding(_runs(source), files)


def built_from(path: str, source: str, files: Tree, others: Tree) -> list[str]:
    """What a compiler or a minifier made of a file. Both keep its public names and its texts,
    though they rename and rearrange the rest. `others` are the files that are not source."""
    names = {(name or text).encode() for name, text in _PUBLIC_NAME.findall(source)}
    ours = PurePosixPath(path)

    def may_be_built(other: str, data: bytes) -> bool:
        compiled = PurePosixPath(other).stem == ours.stem and not other.endswith(ours.suffix)
        return other in others or compiled or len(data) > _MINIFIED_LINE * (data.count(b"\n") + 1)

    return [
        other
        for other, data in (files.items() if len(names) > 1 else ())
        if _BUILT.search(other)
        and may_be_built(other, data)
        and sum(name in data for name in names) >= _MOST * len(names)
    ]


def without_code(prose: str, code: Set[Run]) -> str:
    found = list(_TOKEN.finditer(prose))
    words = [each[0] for each in found]
    spans: list[list[int]] = []
    for n in range(len(words)):
        if tuple(words[n : n + _RUN]) in code:
            if spans and n <= spans[-1][1]:
                spans[-1][1] = n + _RUN
            else:
                spans.append([n, n + _RUN])
    for first, end in reversed(spans):
        prose = f"{prose[: found[first].start()]}[…]{prose[found[end - 1].end() :]}"
    return prose


def _between_prose(path: str, text: str) -> Iterator[str]:
    """A file's code, without its comments and docstrings."""
    start, parsed = 0, parse(path, text)
    waiting = [parsed[1]] if parsed else []
    while parsed and waiting:
        inner = (node := waiting.pop()).children()
        alone = node.kind() in parsed[0].statements and len(inner) == 1
        if "comment" in node.kind() or (alone and inner[0].kind() in parsed[0].strings):
            yield text[start : node.range().start.index]
            start = node.range().end.index
        else:
            waiting += reversed(inner)
    yield text[start:]


def _alike(one: str, other: str) -> int:
    """How many characters they begin with alike."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _runs(text: str) -> frozenset[Run]:
    tokens = _TOKEN.findall(text)
    return frozenset(zip(*(tokens[n:] for n in range(_RUN)), strict=False))


@lru_cache(64)
def _runs_in(data: bytes) -> frozenset[Run]:
    return _runs(data.decode(errors="replace"))
