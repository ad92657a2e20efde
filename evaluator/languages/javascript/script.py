"""JavaScript, with script tests."""

import re
from collections.abc import Mapping

from evaluator.languages.javascript.plan import about_the_tests, harness, write_plan
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import hook_source
from evaluator.runners.script import ScriptRunner, around_marked, result_pattern
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment

_PRINTS = {
    "kind": "arguments",
    "inside": {"kind": "call_expression", "regex": r"^(console\.(log|info|warn|error))\s*\("},
}
_WRITES = {
    "nthChild": 1,
    "inside": {"kind": "arguments", "inside": {"regex": r"^process\.std(out|err)\.write\s*\("}},
}
_IMPORTS = re.compile(rb"""(?m)^import\s*[\w{*'"]""")
_LOADED = b"""import 'data:text/javascript,process.emit("tests-loaded")';"""


class NodeScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = ("node", "-e", hook_source(__file__, "check_syntax.cjs"))
    own_frames = r"\s+at .*(node:|/run_script\.cjs|/guard\.cjs).*\d\)?|Node\.js v[\d.]+"

    def prepare(self, environment: BuildEnvironment) -> None:
        super().prepare(environment)
        self._plan = about_the_tests(self.exercise)
        self._harness = harness(environment)

    def run_script(
        self, sandbox: Sandbox, hidden: Mapping[str, bytes], mark: str
    ) -> tuple[SignedReport | None, CommandResult]:
        signed = {path: _signing(source, mark) for path, source in hidden.items()}
        script = signed.get(self.script, b"")
        is_module = bool(script and (self.script.endswith(".mjs") or _IMPORTS.search(script)))
        if is_module:
            signed[self.script] = _LOADED + re.sub(rb"\A(\xef\xbb\xbf)?#!", b"//", script)
        sandbox.write(signed)
        details = {"hidden": list(hidden), "isModule": is_module, "result": result_pattern(mark)}
        report, plan = write_plan(sandbox, **self._plan, **details, mark=mark)
        command = ("node", "--require", self._harness / "run_script.cjs", self.script)
        answer = f"{sandbox.folder}/{self.answer}"
        return report, sandbox.run(*command, answer, env={"EVALUATOR_PLAN": plan})


def _signing(source: bytes, mark: str) -> bytes:
    source = around_marked(source, mark, "javascript", _PRINTS, "($signed", ")")
    return around_marked(source, mark, "javascript", _WRITES, "$signed(", ")")
