"""Python, with script tests."""

from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.languages.runner import hook_source
from evaluator.languages.script import ScriptRunner


class PythonScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = (PYTHON, "-S", "-c", hook_source(__file__, "check_syntax.py"))
    interpreter = (PYTHON, "-S", "-c", hook_source(__file__, "run_script.py"))
