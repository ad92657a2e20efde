"""PHP, with script tests."""

import json
from collections.abc import Mapping

from evaluator.languages.php.toolchain import TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import hook_source
from evaluator.runners.script import ScriptRunner, around_marked, result_pattern
from evaluator.sandbox import CommandResult, Sandbox

# Distributions ship different defaults; the sandbox's limits are the ones that count.
_SETTINGS = ("display_errors=stderr", "log_errors=0", "html_errors=0", "memory_limit=-1")
_PHP = ("php", *(f"-d{setting}" for setting in _SETTINGS), "-dshort_open_tag=0")
_HARNESS = hook_source(__file__, "run_script.php")
_STATEMENTS = {
    "any": [{"kind": "echo_statement"}, {"kind": "expression_statement"}],
    # Not one that ends with `?>`, nor one that defines a function and prints later.
    "regex": r"(?s)^(echo|print|\\?printf|exit|die)\b.*;$",
}


class PhpScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = (*_PHP, "-l")
    interpreter = _PHP
    own_frames = r"#\d+ \S*/run_script\.php\(.*|#\d+ \{main\}"

    def run_script(
        self, sandbox: Sandbox, hidden: Mapping[str, bytes], mark: str
    ) -> tuple[SignedReport | None, CommandResult]:
        if not hidden:
            return super().run_script(sandbox, hidden, mark)
        around = (r"{ \Evaluator\capture(); ", r" \ob_end_flush(); }")
        script = around_marked(hidden[self.script], mark, "php", _STATEMENTS, *around)
        report = SignedReport(sandbox)
        harness, plan = sandbox.output_path("run_script.php"), sandbox.output_path("plan")
        details = {"key": report.key_path, "report": report.path, "result": result_pattern(mark)}
        sandbox.write(
            {self.script: script, harness: _HARNESS, plan: json.dumps({**details, "mark": mark})}
        )
        answer = f"{sandbox.folder}/{self.answer}"
        return report, sandbox.run(*_PHP, harness, plan, self.script, answer)
