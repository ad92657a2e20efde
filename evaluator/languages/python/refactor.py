"""Python, where the task is to move a method out of its class: checks, and a reference."""

import io
import json
import re
import tokenize

from evaluator.exercise import Files
from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.runners.runner import Report, Runner, compile_solution, hook_source
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case, CaseOutcome

OPTIONS = ("method", "method_nodes", "class", "class_nodes")


class Refactor(Runner):
    """Compares the sizes of syntax trees with those in `OPTIONS`. The solution is never run."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        checker = (PYTHON, "-I", "-S", "-c", hook_source(__file__, "check_refactor.py"))
        sizes = (self.exercise.options[name] for name in OPTIONS)
        faults = json.loads(compile_solution(sandbox, *checker, *self.exercise.stub, *sizes))
        cases = (
            Case(name, CaseOutcome.FAILED if fault else CaseOutcome.PASSED, fault)
            for name, fault in faults.items()
        )
        return Report(tuple(cases), "")

    def declared(self) -> list[str]:
        return ["function", "class"]


def extract_method(source: str, owner: str, method: str) -> str | None:
    """The source with the method as a function before its class. None if there is no such method.

    Only the method is tokenized: parsing all of every file would take seconds for a suite.
    """
    head = re.search(rf"(?m)^([ \t]*)class {re.escape(owner)}\b", source)
    signature = re.compile(rf"(?m)^([ \t]+)(?:async )?def {re.escape(method)}\(")
    if not (head and (found := signature.search(source, head.end()))):
        return None
    start = _with_decorators(source, found.start(), found[1])
    lines = io.StringIO(source[start:], newline="").readlines()
    try:
        length, in_strings = _extent(lines)
    except (tokenize.TokenError, SyntaxError):
        return None
    function = "".join(
        line if row in in_strings else line.removeprefix(found[1])
        for row, line in enumerate(lines[:length], 1)
    )
    function = re.sub(r"(?m)^@(static|class)method\s*\n", "", function)
    receiver = re.match(rf"(?s).*?def {re.escape(method)}\(\s*((self|cls)\b,?\s*)", function)
    passed = ""
    if receiver and re.search(rf"\b{receiver[2]}\.(?!{re.escape(method)}\()\w", function):
        passed = r"\1, "
    elif receiver:
        function = function[: receiver.start(1)] + function[receiver.end(1) :]
    # The last statement at the top level that begins no later than the class.
    tops = re.finditer(r"(?m)^(?:class|def|if|try)\b", source[: head.end()])
    at = _with_decorators(source, max((top.start() for top in tops), default=0), "")
    rest = source[at:start] + "".join(lines[length:])
    moved = f"{source[:at]}{function.rstrip()}\n\n\n{rest}"
    return re.sub(rf"\b(self|cls)\.{re.escape(method)}\(", f"{method}({passed}", moved)


def _with_decorators(source: str, start: int, indent: str) -> int:
    """Where the definition at `start` begins, with its decorators of however many lines."""
    at = start
    for line in reversed(source[:start].splitlines(keepends=True)):
        at -= len(line)
        if line.startswith(f"{indent}@"):
            start = at
        elif not line.startswith(tuple(indent + each for each in " \t)")):
            break
    return start


def _extent(lines: list[str]) -> tuple[int, set[int]]:
    """The rows of the definition that the lines start with, and those that begin in a string."""
    depth, last, in_strings = 0, 0, set[int]()
    for token in tokenize.generate_tokens(iter(lines).__next__):
        depth += {tokenize.INDENT: 1, tokenize.DEDENT: -1}.get(token.type, 0)
        if token.type == tokenize.DEDENT and depth == 1:
            break
        if token.type == tokenize.NEWLINE:
            last = token.start[0]
        in_strings.update(range(token.start[0] + 1, token.end[0] + 1))
    return last, in_strings
