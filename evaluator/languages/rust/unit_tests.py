"""Takes the unit tests out of a source file, so that they can be hidden, and puts them back."""

from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from evaluator.runners.project_runner import OWN_FOLDER

FOLDER = f"{OWN_FOLDER}/unit-tests/"
"""Holds each source file's tests, under that file's path."""

_BEFORE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")
_TEST_MODULE = r"^#\[\s*cfg\(\s*(all\((.*,)?\s*)?test\s*[,)]"
_TEST_FUNCTION = r"^#\[\s*(\w+::)*(rs)?test\s*[\](]"


def split(source: str) -> tuple[str, str]:
    """The code and its tests. Tests in an inner module stand in an empty copy of that module."""
    if "test" not in source:
        return source, ""
    cuts: list[tuple[int, int]] = []
    tests = "".join(_tests(SgRoot(source, "rust").root(), source, cuts))
    for start, end in reversed(cuts):
        source = source[:start].rstrip() + source[end:]
    return source, tests


def join(code: str, tests: str) -> str:
    """The code must hold no tests of its own."""
    inner = {name: body for name, body in _modules(tests) if not _has(body.parent(), _TEST_MODULE)}
    for name, body in reversed(list(_modules(code))):
        if copy := inner.get(name):
            start, end = _span(body)
            code = f"{code[:start]}{{{join(body.text()[1:-1], copy.text()[1:-1])}}}{code[end:]}"
    for body in reversed(inner.values()):
        start, end = _span(body.parent() or body)
        tests = tests[:start] + tests[end:]
    # The constant takes up any attribute that the code left dangling to switch the tests off.
    return f"{code}\nconst _: () = ();\n{tests}"


def _tests(parent: SgNode, source: str, cuts: list[tuple[int, int]]) -> Iterator[str]:
    for item in parent.children():
        pattern = {"mod_item": _TEST_MODULE, "function_item": _TEST_FUNCTION}.get(item.kind())
        body, name = item.field("body"), item.field("name")
        if pattern and _has(item, pattern):
            start, end = _span([item, *_preamble(item)][-1])[0], _span(item)[1]
            cuts.append((start, end))
            yield f"{source[start:end]}\n"
        elif item.kind() == "mod_item" and body and name:
            inner = "".join(_tests(body, source, cuts))
            yield f"mod {name.text()} {{\n{inner}}}\n" if inner else ""


def _modules(source: str) -> Iterator[tuple[str, SgNode]]:
    for item in SgRoot(source, "rust").root().children():
        body, name = item.field("body"), item.field("name")
        if item.kind() == "mod_item" and body and name:
            yield name.text(), body


def _preamble(item: SgNode) -> Iterator[SgNode]:
    """Its attributes and comments, nearest first."""
    node = item.prev()
    while node and node.kind() in _BEFORE_AN_ITEM and not node.text().startswith(("//!", "/*!")):
        yield node
        node = node.prev()


def _has(item: SgNode | None, attribute: str) -> bool:
    return any(node.matches(regex=attribute) for node in (_preamble(item) if item else ()))


def _span(node: SgNode) -> tuple[int, int]:
    return node.range().start.index, node.range().end.index
