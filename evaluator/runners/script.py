"""Script tests: a script gets the solution's path and prints `PASS n/m`."""

import json
import re
import secrets
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, ClassVar

from ast_grep_py import SgRoot

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import Report, Runner, TamperedError, compile_solution
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment, Toolchain
from evaluator.verdict import Case, CaseOutcome

_WORD = r"(?:(?<![\w$])|(?<=\\n))(PASS|FAIL)\b"
# The word of the result line has the slash of `n/m` after it; a "PASS" in test data seldom does.
_RESULT_WORD = re.compile(_WORD + r"(?=[^\n/]*/(?![/*]))")
_PROSE = re.compile(r"^\s*(#|//|/?\*).*|PASS n/m", re.MULTILINE)
_STARTS_ITSELF = re.compile(
    r"(executable|execPath|PHP_BINARY|fork\(|Worker\().*(?i:__file__|__filename|argv\[0])"
    r"|multiprocessing|ProcessPoolExecutor"
)
_MOST_CHECKS = 100_000


class ScriptRunner(Runner):
    """Script and solution print to one stream. To tell them apart, the script's copy of the
    word PASS gets a random mark, which the solution cannot contain."""

    toolchain: ClassVar[Toolchain]
    syntax_check: ClassVar[tuple[str, ...]]
    interpreter: ClassVar[tuple[str, ...]]
    own_frames: ClassVar[str] = r"(?!)"
    """Matches a line of output that is a frame of the harness or the interpreter."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(self.toolchain)
        self.answer = next(iter(self.exercise.stub))
        scripts = self.test_sources("*")
        self.script = self.exercise.options.get("script") or next(iter(scripts), "")
        if self.script not in scripts:
            raise BrokenExerciseError("It has no test script.")
        self._scripts = {
            path: self.exercise.tests[path].decode(errors="surrogateescape")
            for path in scripts
            if path == self.script
            or PurePosixPath(path).suffix == PurePosixPath(self.script).suffix
        }
        hidden = self.sources_to_hide([self.script], PurePosixPath(self.script).suffix)
        # Another process of a script needs its source.
        self._hidden = [] if _STARTS_ITSELF.search(scripts[self.script]) else hidden

    def check_syntax(self, sandbox: Sandbox, answer: str) -> None:
        compile_solution(sandbox, *self.syntax_check, answer)

    def options(self, sandbox: Sandbox) -> tuple[str, ...]:
        """For the interpreter, where they depend on the sandbox."""
        return ()

    def run_script(
        self, sandbox: Sandbox, hidden: Mapping[str, bytes], mark: str
    ) -> tuple[SignedReport | None, CommandResult]:
        """A language with a harness empties the `hidden` files before the solution runs, and
        signs the result line as the record `["", "result", LINE]`."""
        command = (*self.interpreter, *self.options(sandbox), self.script)
        return None, sandbox.run(*command, f"{sandbox.folder}/{self.answer}")

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        self.check_syntax(sandbox, f"./{self.answer}")
        mark = "x" + secrets.token_hex(8)
        sandbox.write(marked := self._marked(mark))
        report, done = self.run_script(sandbox, {path: marked[path] for path in self._hidden}, mark)
        results = re.findall(result_pattern(mark), _signed_lines(report) or done.output)
        passed, total = map(int, results[-1]) if results else (0, 0)
        if not passed <= total <= _MOST_CHECKS:
            passed = total = 0
        # Failures come first, so that they count even if the script ran more checks than expected.
        outcomes = [CaseOutcome.FAILED] * (total - passed) + [CaseOutcome.PASSED] * passed
        cases = tuple(Case(f"check {n}", outcome) for n, outcome in enumerate(outcomes, 1))
        output = re.sub(f"(?m)^(?:{self.own_frames})$\n?", "", done.output.replace(mark, ""))
        return Report(cases, output, done.code)

    def _marked(self, mark: str) -> dict[str, bytes]:
        code = (_PROSE.sub("", source) for source in self._scripts.values())
        exact = any(map(_RESULT_WORD.search, code))
        word = _RESULT_WORD if exact else re.compile(_WORD)
        return {
            path: word.sub(rf"\g<1>{mark}", source).encode(errors="surrogateescape")
            for path, source in self._scripts.items()
        }

    def declared(self) -> list[str]:
        return ["check 1"]


def result_pattern(mark: str) -> str:
    """The same in every language's dialect of regular expressions."""
    return mark + r":? *(\d{1,9}) *\/ *(\d{1,9})"


def around_marked(
    source: bytes, mark: str, grammar: str, rule: Mapping[str, Any], before: str, after: str
) -> bytes:
    """Puts text around each innermost node that holds the mark and fits the ast-grep rule."""
    text = source.decode(errors="surrogateescape")
    # Each byte that is not UTF-8 becomes one character, so that positions hold.
    root = SgRoot(text.encode(errors="replace").decode(), grammar).root()
    marked: Any = {"all": [rule, {"regex": mark}]}
    innermost: Any = {"rule": {**marked, "not": {"has": {**marked, "stopBy": "end"}}}}
    nodes = root.find_all(innermost)
    for node in reversed(nodes):
        start, end = node.range().start.index, node.range().end.index
        text = f"{text[:start]}{before}{text[start:end]}{after}{text[end:]}"
    return text.encode(errors="surrogateescape")


def _signed_lines(report: SignedReport | None) -> str:
    records = [json.loads(record) for record in report.records()] if report else []
    for _, outcome, message in records:
        if outcome == "tampered":
            raise TamperedError(message)
    return "\n".join(message for _, _, message in records)
