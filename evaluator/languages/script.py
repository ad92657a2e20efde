"""Script tests: a script gets the solution's path and prints `PASS n/m`."""

import re
from pathlib import PurePosixPath
from typing import ClassVar

from evaluator.digest import digest
from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.runner import Report, Runner, compile_solution
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, Toolchain
from evaluator.verdict import Case, CaseOutcome

_WORD = r"(?:(?<![\w$])|(?<=\\n))(PASS|FAIL)\b"
# The word of the result line has the slash of `n/m` after it; a "PASS" in test data seldom does.
_RESULT_WORD = re.compile(_WORD + r"(?=[^\n/]*/(?![/*]))")
_PROSE = re.compile(r"^\s*(#|//|/?\*).*|PASS n/m", re.MULTILINE)
_MOST_CHECKS = 100_000


class ScriptRunner(Runner):
    """Script and solution print to one stream. To tell them apart, the script's copy of the
    word PASS gets a mark that depends on the solution, which therefore cannot contain it."""

    toolchain: ClassVar[Toolchain]
    syntax_check: ClassVar[tuple[str, ...]]
    interpreter: ClassVar[tuple[str, ...]]

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(self.toolchain)
        self._answer = next(iter(self.exercise.stub))
        scripts = self.test_sources("*")
        self._script = self.exercise.options.get("script") or next(iter(scripts), "")
        if self._script not in scripts:
            raise BrokenExerciseError("It has no test script.")
        self._scripts = {
            path: self.exercise.tests[path].decode(errors="surrogateescape")
            for path in scripts
            if path == self._script
            or PurePosixPath(path).suffix == PurePosixPath(self._script).suffix
        }

    def check_syntax(self, sandbox: Sandbox, answer: str) -> None:
        compile_solution(sandbox, *self.syntax_check, answer)

    def options(self, sandbox: Sandbox) -> tuple[str, ...]:
        """For the interpreter, where they depend on the sandbox."""
        return ()

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        self.check_syntax(sandbox, f"./{self._answer}")
        mark = "x" + digest(files, self.exercise.digest)[:12]
        sandbox.write(self._marked(mark))
        command = (*self.interpreter, *self.options(sandbox), self._script)
        done = sandbox.run(*command, f"{sandbox.folder}/{self._answer}")
        results = re.findall(rf"{mark}:? *(\d{{1,9}}) */ *(\d{{1,9}})", done.output)
        passed, total = map(int, results[-1]) if results else (0, 0)
        if not passed <= total <= _MOST_CHECKS:
            passed = total = 0
        # Failures come first, so that they count even if the script ran more checks than expected.
        outcomes = [CaseOutcome.FAILED] * (total - passed) + [CaseOutcome.PASSED] * passed
        cases = tuple(Case(f"check {n}", outcome) for n, outcome in enumerate(outcomes, 1))
        return Report(cases, done.output.replace(mark, ""), done.code)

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
