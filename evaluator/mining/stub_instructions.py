"""Words the task of writing emptied functions, with what their own file doesn't show. Pure."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evaluator.mining.bodies import Function
from evaluator.mining.instructions import PLACEHOLDER, fenced
from evaluator.mining.signatures import Definition

_MOST_CALLS = 6
_MOST_NAMESAKES = 2
_WIDEST = 200
_LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dwsbDWS]|\[\^|\(\?|[\])][*+?]|^\^")


@dataclass(frozen=True)
class Surroundings:
    """The whole project, with nothing emptied."""

    sources: Mapping[str, str]
    defined: Mapping[str, Sequence[tuple[str, Definition]]]
    """A name -> where it is defined."""
    tests: bytes


def words_of(text: str) -> list[str]:
    return re.findall(r"[\w$]+", text)


def stub_instructions(
    path: str, group: Sequence[Function], stub: str, project: Surroundings
) -> str:
    one = len(group) == 1
    titles = " and ".join(f"`{each.title}`" for each in group)
    parts = [
        f"In {path}, the {'body' if one else 'bodies'} of {titles} {'was' if one else 'were'} "
        f"taken out. Write {'it' if one else 'them'} again, to do what the documentation says and "
        "what the callers need. Keep the signatures."
    ]
    sections = {
        "Other files use it like this:": _calls(path, group, project),
        "Other files define these, which may be of use:": _signatures(path, group, stub, project),
        "The tests expect these texts:": _texts(group, stub, project.tests),
    }
    for title, lines in sections.items():
        if distinct := list(dict.fromkeys(lines)):
            parts += [title, fenced(distinct)]
    return "\n\n".join(parts) + "\n"


def _calls(path: str, group: Sequence[Function], project: Surroundings) -> list[str]:
    """A name that several things have would show the calls of another."""
    names = [each.name for each in group if len(project.defined.get(each.name, ())) == 1]
    call = re.compile(rf"(?<![\w$])({'|'.join(map(re.escape, names))})\(")
    return [
        f"{other}: {line.strip()[:_WIDEST]}"
        for other, text in project.sources.items()
        if other != path and names and call.search(text)
        for line in filter(call.search, text.split("\n"))
    ][:_MOST_CALLS]


def _signatures(
    path: str, group: Sequence[Function], stub: str, project: Surroundings
) -> Iterator[str]:
    """Of what the bodies use and the file no longer has any call of."""
    words, called = set(words_of(stub)), set(re.findall(r"([\w$]+)\(", stub))
    for function in group:
        # A short name is more likely a local variable's.
        for name in (each for each in words_of(function.code) if len(each) > 2):
            places = project.defined.get(name, ())
            if name in called or len(places) > _MOST_NAMESAKES or path in dict(places):
                continue
            for other, each in places:
                if not each.owners or (f".{name}" in function.code and name not in words):
                    yield f"{other}: {': '.join((*each.owners, each.signature))[:_WIDEST]}"


def _texts(group: Sequence[Function], stub: str, tests: bytes) -> Iterator[str]:
    """No solver could guess a message or a key. A pattern is code, and theirs to write."""
    for literal in (each for function in group for each in function.strings):
        content = re.sub(r"^\w*#*", "", literal).strip("#\"'`")
        for piece in () if _LOOKS_LIKE_A_PATTERN.search(content) else PLACEHOLDER.split(content):
            words = piece.split()
            runs = (" ".join(words[n : n + 2]) for n in range(max(1, len(words) - 1)))
            if piece not in stub and any(re.search(r"\w", r) and r.encode() in tests for r in runs):
                # What a template puts in is the solver's to find.
                yield re.sub(r"(\$?\{)[^{}]+\}", r"\1…}", literal)[:_WIDEST]
