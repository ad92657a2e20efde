"""PHP, with script tests."""

import json
from collections.abc import Mapping

from evaluator.languages.php.interpreter import PHP, harness
from evaluator.languages.php.toolchain import TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.script import ScriptRunner, around_marked, result_pattern
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment

_STATEMENTS = {
    "any": [{"kind": "echo_statement"}, {"kind": "expression_statement"}],
    # Not one that ends with `?>`, nor one that defines a function and prints later.
    "regex": r"(?s)^(echo|print|\\?printf|exit|die)\b.*;$",
}


class PhpScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = (*PHP, "-l")
    interpreter = PHP
    own_frames = r"#\d+ \S*/run_script\.php\(.*|#\d+ \{main\}"

    def prepare(self, environment: BuildEnvironment) -> None:
        super().prepare(environment)
        self._harness = harness(environment, "run_script.php")

    def run_script(
        self, sandbox: Sandbox, hidden: Mapping[str, bytes], mark: str
    ) -> tuple[SignedReport | None, CommandResult]:
        if not hidden:
            return super().run_script(sandbox, hidden, mark)
        around = (r"{ \Evaluator\capture(); ", r" \ob_end_flush(); }")
        script = around_marked(hidden[self.script], mark, "php", _STATEMENTS, *around)
        report, plan = SignedReport(sandbox), sandbox.output_path("plan")
        details = {"key": report.key_path, "report": report.path, "result": result_pattern(mark)}
        sandbox.write({self.script: script, plan: json.dumps({**details, "mark": mark})})
        answer = f"{sandbox.folder}/{self.answer}"
        return report, sandbox.run(*PHP, self._harness, plan, self.script, answer)
