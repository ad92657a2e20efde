"""What Kotlin's source can do to its tests that Java's cannot. Pure."""

import re
from collections.abc import Iterator

from evaluator.exercise import Files
from evaluator.tree import Tree

_CLASS = re.compile(rb"\b(?:class|object)\s+(\w+)")
_ASSERTION = re.compile(
    r"\b(?:fun|val|var|class|object|typealias)\b[^(){}=\n]*?"
    r"\b(assert\w*|should\w*|expect\w*|fail|verify\w*|Test)\b`?\s*[(={:\n]"
)


def classes(project: Tree, solution: Files) -> set[str]:
    """A file may hold any number, under any name."""
    sources = [project[path] for path in project if "src/main/" in path and path.endswith(".kt")]
    sources += (t.encode(errors="replace") for path, t in solution.items() if path.endswith(".kt"))
    return {name.decode() for source in sources for name in _CLASS.findall(source)}


def shadowing(project: Tree, solution: Files, tests: Tree) -> Iterator[str]:
    """A name in the tests' own package wins over one that they import with a star."""
    for path, text in solution.items():
        before = project.get(path, b"").decode(errors="replace")
        new = set(_ASSERTION.findall(text)) - set(_ASSERTION.findall(before))
        for name in new if path.endswith(".kt") else ():
            if any(re.search(rf"(?<![\w.]){name}\b".encode(), data) for data in tests.values()):
                yield f"It defines {name}, on which tests rely."
