"""JavaScript, with script tests."""

from evaluator.languages.javascript.jest import BLOCKING
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.languages.runner import hook_source
from evaluator.languages.script import ScriptRunner
from evaluator.sandbox import Sandbox


class NodeScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = ("node", "-e", hook_source(__file__, "check_syntax.cjs"))
    interpreter = ("node",)

    def options(self, sandbox: Sandbox) -> tuple[str, ...]:
        sandbox.write({sandbox.output_path(BLOCKING): hook_source(__file__, BLOCKING)})
        return ("--require", sandbox.output_path(BLOCKING))
