"""Decides whether `harness/run_plain.cjs` runs some files as jest would, which starts far slower.

It has no Babel, no `require`, no timers, and of jest only `expect`, `describe`, `test` and hooks.
"""

import re
from collections.abc import Mapping

from ast_grep_py import SgNode, SgRoot

from evaluator.exercise import Exercise

_PRESET = re.compile(
    r"""module\.exports=\{presets:\[['"]@exercism/babel-preset-javascript['"],?\],?"""
    r"(plugins:\[\],?)?\};?"
)
_CONFIG = re.compile(r"(^|/)(jest\.config\.|\.babelrc|\.?browserslist|__mocks__/)|./package\.json")
_SETTINGS = re.compile(rb'"(jest|babel)"\s*:\s*[{\[]|"browserslist"|"type"\s*:\s*"module"')
_DECLARING = {"describe", "test", "it"}
_HOOKS = {"beforeAll", "beforeEach", "afterEach", "afterAll"}
_FOR_TESTS = {*_DECLARING, *_HOOKS, "expect"}
_UNKNOWN = {
    *("require", "module", "exports", "__dirname", "__filename", "globalThis", "jest"),
    *("xdescribe", "xtest", "xit", "fdescribe", "fit", "Iterator", "AsyncIterator", "eval"),
    *("Atomics", "WebAssembly", "FinalizationRegistry"),
}
_UNKNOWN_TEXT = re.compile(
    r"\bimport\s*[(.*]|\*\s*as\b|\.\s*(fromAsync|try|dispose|asyncDispose)\b|@jest-|Snapshot"
    r"|\bexpect\s*\.\s*(assertions|hasAssertions|[gs]etState)|\b__esModule\b"
)
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_MOST_CHARACTERS = 200_000


def is_plain_setup(exercise: Exercise, packages: Mapping[str, str]) -> bool:
    """Exercism's Babel preset, and no settings for jest."""
    babel = exercise.support.get("babel.config.js", b"").decode(errors="replace")
    package = exercise.support.get("package.json", b"")
    return bool(
        _PRESET.fullmatch("".join(babel.split()))
        and "core-js" in packages
        and re.match(r"[~^]?29\.", str(packages["jest"]))
        and not _SETTINGS.search(package)
        and not any(map(_CONFIG.search, (*exercise.support, *exercise.tests)))
    )


def identifiers_if_plain(source: str, is_test: bool = False) -> set[str] | None:
    """The harness goes on to see that none of them is a global of Node.js."""
    if len(source) > _MOST_CHARACTERS or _UNKNOWN_TEXT.search(source):
        return None
    root = SgRoot(source, "javascript").root()
    nodes = root.find_all(any=[{"kind": "identifier"}, {"kind": "shorthand_property_identifier"}])
    names = {node.text() for node in nodes}
    if names & (_UNKNOWN if is_test else _UNKNOWN | _FOR_TESTS):
        return None
    # Babel refuses `await` outside a function.
    if "await" in source and not all(map(_in_a_function, root.find_all(regex="^await$"))):
        return None
    declaring = (node for node in nodes if node.text() in _DECLARING | _HOOKS)
    return names if all(map(_is_plain_declaration, declaring)) else None


def _in_a_function(node: SgNode) -> bool:
    return any(outer.kind() in _FUNCTIONS for outer in node.ancestors())


def _is_plain_declaration(name: SgNode) -> bool:
    """`test('title', () => …)`, its `.skip`, or a hook: no `done`, no `each` and no time limit."""
    call = name.parent()
    if call and call.text() == f"{name.text()}.skip":
        call = call.parent()
    arguments = call.field("arguments") if call and call.kind() == "call_expression" else None
    given = [n for n in arguments.children() if n.is_named()] if arguments else []
    given = [node for node in given if node.kind() != "comment"]
    if len(given) != (1 if name.text() in _HOOKS else 2):
        return False
    titled = len(given) == 1 or given[0].kind() in ("string", "template_string")
    start = r"(async\s*)?" if name.text() != "describe" else ""
    return titled and bool(re.match(rf"{start}(function\s*)?\(\s*\)", given[-1].text()))
