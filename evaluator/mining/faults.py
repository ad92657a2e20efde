"""The faults to plant in a reference's new lines. Pure.

A fault that changes nothing would be a false finding, so those that often do are left out: in
logging, in the wording of errors, in capacities, and at a boundary where both sides agree.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, zip_longest

from ast_grep_py import SgNode

from evaluator.mining.grammar import parse
from evaluator.mining.mutations import Mutation, mutations
from evaluator.runners.grammar import Grammar

_Fault = tuple[str, SgNode, str]
"""Its kind, a node, and what replaces that."""

_ORDER = (
    *("branch", "condition", "handler", "statement", "string", "argument"),
    *("value", "operand", "boundary", "returned"),
)
"""Those that a plausible wrong solution has come first."""
_UNSEEN = re.compile(
    r"(?i)(self\.|this\.)?_*(log(ger|ging)?|console|debug\w*|trace|tracing)\b[.:(!]"
    r"|(make|[\w:.]*(with_capacity|reserve|grow|lru_cache))\("
)
_MESSAGE = re.compile(r"(?i)(raise|throw)\b|(new )?[\w.:]*(err|exception|panic|warn|fail)\w*!?[.(]")
_SYMMETRIC = re.compile(r"(?i)(max|min|equals?|equalfold|same\w*|gcd|hypot|union|is|zip)$")
_CONVERTS = re.compile(
    r"(?i)(str(ing)?|u?int\d*|float\d*|bool(ean)?|number|list|tuple|iter|dict|set|cast|len|byte"
    r"|copy|clone|to_?\w+|as_?\w+|into\w*|from|some|ok|items|keys|values|fspath)$"
)
_IMPOSSIBLE = re.compile(
    r"\{?\s*(?:raise |throw new )?(panic|unreachable|AssertionError|IllegalStateException)\b"
)
_WORDS_AN_ERROR = ("Error", "getMessage")
_TUPLES = ("tuple", "tuple_expression")
_JOINERS = ("and", "or", "&&", "||")
_FLIPPED = {"true": "false", "false": "true", "True": "False", "False": "True"}


def faults_in(path: str, text: str, lines: Collection[int], instructions: str) -> list[Mutation]:
    """The kinds take turns. `lines` count from 0."""
    if not (parsed := parse(path, text)):
        return []
    grammar, root = parsed
    found = [each for each in mutations(path, text, 0) if each.line - 1 in lines]
    for node in _nodes_on(root, lines):
        for kind, part, replacement in _faults(node, grammar, instructions):
            span = part.range()
            if span.start.line in lines and replacement != part.text():
                found.append(
                    Mutation(kind, text, span.start.index, span.end.index, replacement, ())
                )
    by_kind: dict[str, dict[object, Mutation]] = defaultdict(dict)
    for each in found:
        if _could_be_seen(each, _node_at(root, each), grammar):
            by_kind[each.kind].setdefault((each.start, each.end, each.replacement), each)
    turns = zip_longest(*(by_kind[kind].values() for kind in _ORDER))
    return list(filter(None, chain.from_iterable(turns)))


def is_inert(node: SgNode, grammar: Grammar) -> bool:
    kind = node.kind()
    pattern = grammar.inert.get(kind)
    return "comment" in kind or (pattern is not None and bool(re.match(pattern, node.text())))


def _faults(node: SgNode, grammar: Grammar, instructions: str) -> Iterator[_Fault]:
    kind, text, inner = node.kind(), node.text(), _named(node)
    if kind in grammar.branches and (condition := node.field("condition")):
        if condition.kind() in ("parenthesized_expression", "condition_clause"):
            condition = _named(condition)[0]
        if not (_is_shortcut(node, condition) or _cannot_happen(node, instructions)):
            yield "branch", condition, grammar.never_true.format(condition.text())
    if kind in grammar.binary and len(inner) == 2 and _operator(node) in _JOINERS:
        yield from (("condition", node, operand.text()) for operand in inner)
    if kind in (*grammar.strings, *grammar.patterns):
        yield from _of_text(node, grammar, instructions)
    if not inner and text in _FLIPPED and node.is_named():
        yield "value", node, _FLIPPED[text]
    if kind in grammar.integers and text.isdecimal() and int(text) > 1:
        yield "boundary", node, str(int(text) + 1)
    if kind in _TUPLES and len(inner) == 2 and _is_handed_on(node, grammar):
        yield "value", node, f"({inner[1].text()}, {inner[0].text()})"
    if kind in grammar.calls:
        yield from _of_call(node, grammar)
    if kind in grammar.returns and inner:
        value = _named(inner[-1])[-1] if inner[-1].kind() == "expression_list" else inner[-1]
        if grammar.nothing and value.text() not in _FLIPPED:
            yield "returned", value, grammar.nothing
    if kind in grammar.handlers and len(inner) > 1:
        caught = _named(inner[0])[0] if inner[0].kind() == "as_pattern" else inner[0]
        if caught.kind() == "tuple":
            kinds = [each.text() for each in _named(caught)]
            for n in range(len(kinds)):
                yield "handler", caught, f"({', '.join(kinds[:n] + kinds[n + 1 :])},)"
        yield "handler", caught, grammar.handlers[kind]
    if kind in ("break_statement", "continue_statement") and _is_in_loop(node):
        yield "statement", node, text.replace("continue", "break")


def _of_text(node: SgNode, grammar: Grammar, instructions: str) -> Iterator[_Fault]:
    text = node.text()
    if node.kind() in grammar.patterns:
        for old, new in (("^/\\^", "/"), (r"(?<!\\)\$/", "/"), (r"i(?=\w*$)", "")):
            yield "string", node, re.sub(old, new, text)
        return
    if not (quoted := re.fullmatch(r"""(\w*#*["'`]+)(.+?)(["'`]+#*)""", text)):
        return
    opening, content, closing = quoted.groups()
    around = (each.field("name") for each in node.ancestors() if each.kind() in grammar.functions)
    is_message = " " in content and (
        any(_MESSAGE.match(each.text()) for each in _statement(node))
        or any(name and name.text() in _WORDS_AN_ERROR for name in around)
    )
    # A solver is free to word an error, unless the instructions do.
    if content.strip("\"'`") and (not is_message or content in instructions):
        # Tests rightly look for a message within a longer text.
        yield "string", node, f"{opening}X{'' if is_message else content}{closing}"


def _of_call(node: SgNode, grammar: Grammar) -> Iterator[_Fault]:
    if not (listed := node.field("arguments")) or _MESSAGE.match(node.text()):
        return
    callee = node.text().removesuffix(listed.text())
    name, given = re.split(r"\W", callee)[-1], _named(listed)
    if listed.kind() == "generator_expression":
        given = [listed]
    texts = [each.text() for each in given]
    for n, each in enumerate(given):
        if each.kind() == "keyword_argument" or (n and n == len(given) - 1):
            yield "argument", listed, f"({', '.join(texts[:n] + texts[n + 1 :])})"
        elif n and grammar.nothing and texts[n].isidentifier():
            yield "argument", each, grammar.nothing
    if len(given) > 1 and not _SYMMETRIC.match(name) and all(map(str.isidentifier, texts[:2])):
        yield "argument", listed, f"({', '.join([texts[1], texts[0], *texts[2:]])})"
    parent = node.parent()
    if _CONVERTS.match(name) or (parent and parent.kind() == "expression_statement"):
        return
    receiver = callee.removesuffix(name).rstrip("?.")
    if receiver and receiver not in ("self", "this", "super()"):
        yield "value", node, receiver
    if len(given) == 1 and texts[0].isidentifier():
        yield "value", node, texts[0]


def _could_be_seen(fault: Mutation, node: SgNode, grammar: Grammar) -> bool:
    around = [node, *node.ancestors()]
    if any(is_inert(each, grammar) or each.kind() in grammar.never for each in around):
        return False
    if any(_UNSEEN.match(each.text().lstrip("@")) for each in _statement(node)):
        return False
    if _UNSEEN.match(fault.source[fault.start : fault.end].strip()):
        return False
    if fault.kind == "statement" and _defines_a_name(fault, around, grammar):
        return False
    if fault.kind == "boundary" and node.kind() in grammar.binary:
        return not _limits_a_value(node, grammar)
    return True


def _defines_a_name(fault: Mutation, around: list[SgNode], grammar: Grammar) -> bool:
    """Without that statement the code only crashes, which spends a test run on nothing."""
    name = re.match(r"\s*(\w+)(:.+?)? = ", fault.source[fault.start : fault.end])
    functions = [each for each in around if each.kind() in grammar.functions]
    if not (name and functions):
        return False
    before = fault.source[functions[-1].range().start.index : fault.start]
    return not re.search(rf"\b{name[1]}\b", before)


def _limits_a_value(comparison: SgNode, grammar: Grammar) -> bool:
    """As in `if a < low: a = low`, where nothing depends on what happens when the two are equal."""
    branch = next((n for n in comparison.ancestors() if n.kind() in grammar.branches), None)
    then = branch and branch.field("consequence")
    words = re.split(r"\breturn\b|=", then.text().strip("{}; \t\r\n"))[-1].strip() if then else ""
    return words in (operand.text() for operand in _named(comparison))


def _is_shortcut(branch: SgNode, condition: SgNode) -> bool:
    """It returns nothing for no input, as the code after it most often would too."""
    then = branch.field("consequence")
    empty = r"""\{?\s*return\s+(0|""|''|\[\]|\(\)|\{\});?\s*\}?"""
    return bool(
        then
        and re.fullmatch(empty, then.text())
        and re.fullmatch(r"(not |!)[\w.]+|.*(len|size).* ===? 0", condition.text())
    )


def _cannot_happen(branch: SgNode, instructions: str) -> bool:
    """It only stops a program whose own state is wrong, which no input brings about."""
    then = branch.field("consequence")
    stop = _IMPOSSIBLE.match(then.text()) if then else None
    return bool(stop and stop[1].lower() not in instructions.lower())


def _is_handed_on(pair: SgNode, grammar: Grammar) -> bool:
    """Elsewhere its order may not matter, as in `x in (a, b)`."""
    outer, *around = pair.ancestors()
    stored = around and re.match(r"[\w.]+\.(append|add|push)\(", around[0].text())
    return outer.kind() in (*grammar.returns, "yield") or bool(stored and len(_named(outer)) == 1)


def _is_in_loop(node: SgNode) -> bool:
    return any(re.match("for|while|loop|do", each.kind()) for each in node.ancestors())


def _statement(node: SgNode) -> Iterator[SgNode]:
    """The node and those around it, up to its statement."""
    for each in (node, *node.ancestors()):
        yield each
        if each.kind().endswith(("statement", "declaration", "decorator")):
            return


def _nodes_on(root: SgNode, lines: Collection[int]) -> Iterator[SgNode]:
    first, last, waiting = min(lines, default=0), max(lines, default=-1), [root]
    while waiting:
        span = (node := waiting.pop()).range()
        if span.start.line <= last and span.end.line >= first:
            yield node
            waiting += reversed(node.children())


def _node_at(node: SgNode, fault: Mutation) -> SgNode:
    """The smallest that holds it. For an operator, that is its expression."""
    while inner := [
        each
        for each in _named(node)
        if each.range().start.index <= fault.start and fault.end <= each.range().end.index
    ]:
        node = inner[0]
    return node


def _named(node: SgNode) -> list[SgNode]:
    return [each for each in node.children() if each.is_named() and "comment" not in each.kind()]


def _operator(node: SgNode) -> str:
    return " ".join(each.text() for each in node.children() if not each.is_named())
