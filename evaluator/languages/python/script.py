"""Python, with script tests."""

from collections.abc import Mapping

from evaluator.languages.python.hidden_tests import Harness, compiled
from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import hook_source
from evaluator.runners.script import ScriptRunner, result_pattern
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment


class PythonScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = (PYTHON, "-S", "-c", hook_source(__file__, "check_syntax.py"))

    def prepare(self, environment: BuildEnvironment) -> None:
        super().prepare(environment)
        self._harness = Harness(self.exercise, environment)

    def run_script(
        self, sandbox: Sandbox, hidden: Mapping[str, bytes], mark: str
    ) -> tuple[SignedReport | None, CommandResult]:
        return self._harness.run(
            sandbox,
            "run_script",
            {path: compiled(path, source) for path, source in hidden.items()},
            tests=[self.script],
            answer=f"{sandbox.folder}/{self.answer}",
            mark=mark,
            result=result_pattern(mark),
        )
