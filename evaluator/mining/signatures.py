"""What a source file defines, and the texts in it. Pure."""

import re
from dataclasses import dataclass

from ast_grep_py import SgNode

from evaluator.mining.grammar import descendants, parse
from evaluator.runners.grammar import Grammar

_LONGEST = 600
_REQUIRE = re.compile(r"require\([^()]*\)[\w.]*$")
_BY_KEYWORD = re.compile(
    r"^[ \t]*(?:[a-z]+ ){0,4}"
    r"(?:fun|func|function|defp?|sub|class|object|interface|module|const val) "
    r"(?:<[^<>\n]*> )?(?:[\w<>?]+\.)?(?P<name>\w+)[?!]?"
    r"(?:\((?:[^()]|\([^()]*\)){0,600}\))?(?:: [\w<>?., ]+)?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Definition:
    name: str
    """The word by which code uses it."""
    owners: tuple[str, ...]
    """The signatures of the types that it is in, outermost first."""
    signature: str
    """With no body and no value."""
    is_import: bool = False


def definitions(path: str, text: str) -> list[Definition]:
    """All but the local ones. In a language that has no grammar, those that a keyword begins."""
    if not (parsed := parse(path, text)):
        lines = _BY_KEYWORD.finditer(text)
        return [
            Definition(each["name"], (), " ".join(each[0].split())[:_LONGEST]) for each in lines
        ]
    grammar, root = parsed
    found = []
    for node in descendants(root, grammar.definitions):
        around = node.ancestors()
        if any(each.kind() in grammar.functions for each in around):
            continue
        owners = [each for each in reversed(around) if each.kind() in grammar.definitions]
        name = name_of(node, grammar)
        if owners and name == grammar.constructor:
            name = name_of(owners[-1], grammar)
        signatures = tuple(_signature(owner, grammar) for owner in owners)
        value = node.field("value")
        is_import = bool(value and _REQUIRE.match(value.text()))
        found.append(Definition(name, signatures, _signature(node, grammar), is_import))
    return found


def strings(path: str, text: str) -> list[str]:
    """The string literals of one line, as they are written. Not those that name an import."""
    parsed = parse(path, text)
    nodes = descendants(parsed[1], parsed[0].strings) if parsed else []
    return [node.text() for node in nodes if "\n" not in node.text() and not _only_loads(node)]


def _only_loads(string: SgNode) -> bool:
    around = (each for each in string.ancestors()[:2] if each.parent())
    named = any("import" in each.kind() or _REQUIRE.match(each.text()) for each in around)
    return named or string.text()[1:-1] == "use strict"


def name_of(node: SgNode, grammar: Grammar) -> str:
    """The last word: `exports.parse` is used as `parse`."""
    field = grammar.definitions[node.kind()]
    named = _declarator(node).field(field) or node.field(field)
    # In C, the name of a function that returns a pointer has its parameters with it.
    words = (
        re.findall(r"[\w$]+", re.sub(r"(?<=\w)\(.*", "", named.text(), flags=re.S)) if named else []
    )
    return words[-1] if words else ""


def _declarator(node: SgNode) -> SgNode:
    return node.field("declarator") or node


def _signature(node: SgNode, grammar: Grammar) -> str:
    value = _declarator(node).field("value") or node.field("right")
    is_function = value is not None and value.kind() in grammar.functions
    cut = (value.field("body") if value and is_function else value) or node.field("body")
    if cut and cut.kind() in grammar.parameters:
        cut = None
    if cut is None and len(inner := descendants(node, grammar.definitions)) > 1:
        cut = inner[1] if node.kind() not in grammar.functions else None
    text = node.text()
    if cut is not None:
        # Python's grammar puts a body's first comments before the body.
        while (earlier := cut.prev()) and "comment" in earlier.kind():
            cut = earlier
        text = text[: cut.range().start.index - node.range().start.index]
    signature = " ".join(text.split()).removesuffix("=>").rstrip(" {:=;,")
    if node.field("declarator") and (name := name_of(node, grammar)) not in signature:
        signature += f" {name}"  # A C type's name follows its body.
    return signature.replace("( ", "(").replace(", )", ")").replace(" )", ")")[:_LONGEST]
