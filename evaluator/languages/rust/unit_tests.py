"""Takes the unit tests out of a source file, so that they can be hidden, and puts them back."""

import re
from collections.abc import Collection, Iterator

from ast_grep_py import SgNode, SgRoot

from evaluator.runners.project_runner import OWN_FOLDER

FOLDER = f"{OWN_FOLDER}/unit-tests/"
"""Holds each source file's tests, under that file's path."""

ASSERTIONS = {"assert": "1 > 2", "assert_eq": "1, 2", "assert_ne": "1, 1"}
"""With arguments that fail them."""

_BEFORE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")
_TEST_MODULE = r"^#\[\s*cfg\(\s*(all\((.*,)?\s*)?test\s*[,)]"
_TEST_FUNCTION = r"^#\[\s*(\w+::)*(rs)?test\s*[\](]"
_TESTS_FIRST = r"[\s$(]*(#\[[^\]]*\]\s*)*#\[\s*(test|cfg\(test\))\s*\]"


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
    macros = _test_macros(parent)
    for item in parent.children():
        pattern = {"mod_item": _TEST_MODULE, "function_item": _TEST_FUNCTION}.get(item.kind())
        body, name = item.field("body"), item.field("name")
        if (pattern and _has(item, pattern)) or _span(item) in macros:
            start, end = _span([item, *_preamble(item)][-1])[0], _span(item)[1]
            cuts.append((start, end))
            yield f"{source[start:end]}\n"
        elif item.kind() == "mod_item" and body and name:
            inner = "".join(_tests(body, source, cuts))
            yield f"mod {name.text()} {{\n{inner}}}\n" if inner else ""


def _test_macros(parent: SgNode) -> set[tuple[int, int]]:
    """The spans of the calls that make only tests, and of macros that serve only those calls."""
    items = parent.children()
    made = {
        name.text(): item
        for item in items
        if item.kind() == "macro_definition" and (name := item.field("name"))
        if _has(item, _TEST_MODULE)
        or all(map(_opens_with_a_test, item.find_all(kind="macro_rule")))
    }
    # A macro is known only below its definition, and the tests go to the end of the file.
    shared = any(item.kind() == "mod_item" and not item.field("body") for item in items)
    found = set()
    for item in items:
        call = item.child(0) if item.kind() == "expression_statement" else item
        if call and call.kind() == "macro_invocation":
            called = call.text().partition("!")[0].strip()
            if called in made or _has(item, _TEST_MODULE) or _opens_with_a_test(call):
                found.add(_span(item))
                if (end := item.next()) and end.text() == ";":
                    found.add(_span(end))
                if called in made and not (shared or _has(made[called], "macro_export")):
                    found.add(_span(made[called]))
    return found


def _opens_with_a_test(call_or_rule: SgNode) -> bool:
    tokens = [child.text() for child in call_or_rule.children() if child.kind() == "token_tree"]
    return bool(tokens and re.match(_TESTS_FIRST, tokens[-1][1:].replace("#![", "#[")))


def plant(tests: str, tag: str, macros: Collection[str]) -> str:
    """Adds to each module a test of each assertion that it uses, which passes only if that can
    fail. Their names start with `tag`, and no line moves."""
    last: dict[tuple[int, int], SgNode] = {}
    for function in SgRoot(tests, "rust").root().find_all(kind="function_item"):
        module = function.parent()
        plain = function.text().startswith("fn") and _has(function, r"^#\[test\]$")
        if plain and module and module.kind() in ("source_file", "declaration_list"):
            last[_span(module)] = function
    planted = tests
    for (start, end), function in sorted(last.items(), key=lambda each: -_span(each[1])[1]):
        used = (name for name in macros if re.search(rf"(?<![\w:]){name}!", tests[start:end]))
        text = "".join(
            f" #[test] #[should_panic] fn {tag}_{name}() {{ {name}!({ASSERTIONS[name]}); }}"
            for name in used
        )
        at = _span(function)[1]
        planted = planted[:at] + text + planted[at:]
    return planted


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
