"""The functions of a source file whose bodies can be emptied. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ast_grep_py import SgNode

from evaluator.mining.grammar import descendants, parse
from evaluator.mining.signatures import name_of
from evaluator.runners.grammar import Grammar


@dataclass(frozen=True)
class Function:
    name: str
    title: str
    """Its name, after those of the types that it is in."""
    documentation: str
    code: str
    """The body, without a docstring."""
    strings: tuple[str, ...]
    """The literals of one line in `code`, as they are written."""
    start: int
    stub: str
    """What takes the place of `code`."""

    @property
    def end(self) -> int:
        return self.start + len(self.code)


def functions(path: str, text: str) -> list[Function]:
    """Those that have a name and are not local, in the file's order."""
    if not (parsed := parse(path, text)) or not parsed[0].stub_body:
        return []
    grammar, root = parsed
    return list(_functions(descendants(root, grammar.functions), grammar, text))


def emptied(path: str, text: str, chosen: Sequence[Function]) -> str:
    for each in sorted(chosen, key=lambda each: -each.start):
        text = text[: each.start] + each.stub + text[each.end :]
    return _without_imports_for(path, text, "\n".join(each.code for each in chosen))


def _without_imports_for(path: str, text: str, gone: str) -> str:
    """Those that only the code that is `gone` used, where the compiler would refuse them."""
    if not (parsed := parse(path, text)) or not parsed[0].needed_imports:
        return text
    grammar, root = parsed
    qualified = descendants(root, ("selector_expression", "qualified_type"))
    used = {node.text().partition(".")[0] for node in qualified}
    for node in reversed(descendants(root, grammar.needed_imports)):
        alias = node.field("name")
        words = re.sub(r"[./]v\d+\W$", "", node.text()).rpartition("/")[2]
        names = [alias.text()] if alias else re.findall(r"\w+", words)
        if used.isdisjoint(names) and any(
            re.search(rf"\b{re.escape(name)}\.", gone) for name in names
        ):
            start, end = node.range().start.index, node.range().end.index
            text = text[: text.rfind("\n", 0, start)] + text[text.find("\n", end) :]
    return text


def _functions(nodes: list[SgNode], grammar: Grammar, text: str) -> Iterator[Function]:
    newline = "\r\n" if "\r\n" in text else "\n"
    for node in nodes:
        around, body = node.ancestors(), node.field("body")
        named = node if node.kind() in grammar.definitions else around[0]
        is_local = any(each.kind() in grammar.functions for each in around)
        if is_local or named.kind() not in grammar.definitions:
            continue
        if not (body and body.kind() in grammar.blocks and (inside := _statements(body))):
            continue
        start, end = body.range().start.index, body.range().end.index
        indent = newline + _indent(text, inside[0])
        documentation, stub = _comment_above(node), grammar.stub_body
        if text[start] == "{":
            stub = "{" + indent + stub + newline + _indent(text, node) + "}"
        elif _is_docstring(inside[0], grammar):
            documentation, start, stub = (
                inside[0].text(),
                inside[0].range().end.index,
                indent + stub,
            )
        owners = [
            each for each in reversed(named.ancestors()) if each.kind() in grammar.definitions
        ]
        names = [name_of(each, grammar) for each in (*owners, named)]
        literals = (n for n in descendants(body, grammar.strings) if n.range().start.index >= start)
        strings = tuple(each.text() for each in literals if "\n" not in each.text())
        code = text[start:end]
        yield Function(names[-1], ".".join(names), documentation, code, strings, start, stub)


def _statements(body: SgNode) -> list[SgNode]:
    return [each for each in body.children() if each.is_named() and "comment" not in each.kind()]


def _is_docstring(statement: SgNode, grammar: Grammar) -> bool:
    return any(each.text() == statement.text() for each in descendants(statement, grammar.strings))


def _comment_above(node: SgNode) -> str:
    """Above the whole declaration, with its `export` and its attributes."""
    while (parent := node.parent()) and parent.parent() and _line(parent) == _line(node):
        node = parent
    lines: list[str] = []
    while earlier := node.prev():
        # Some projects leave a blank line below a doc comment.
        if _line(node) - earlier.range().end.line > 1 + earlier.text().startswith("/**"):
            break
        if "comment" in earlier.kind():
            lines.insert(0, earlier.text())
        elif not re.search("attribute|decorator", earlier.kind()):
            break
        node = earlier
    return "\n".join(lines)


def _line(node: SgNode) -> int:
    return node.range().start.line


def _indent(text: str, node: SgNode) -> str:
    start = text.rfind("\n", 0, node.range().start.index) + 1
    line = text[start : node.range().start.index]
    return line[: len(line) - len(line.lstrip())]
