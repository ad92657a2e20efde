"""PHP, with script tests."""

from evaluator.languages.php.toolchain import TOOLCHAIN
from evaluator.languages.script import ScriptRunner

# Distributions ship different defaults; the sandbox's limits are the ones that count.
_SETTINGS = ("display_errors=stderr", "log_errors=0", "html_errors=0", "memory_limit=-1")
_PHP = ("php", *(f"-d{setting}" for setting in _SETTINGS), "-dshort_open_tag=0")


class PhpScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = (*_PHP, "-l")
    interpreter = _PHP
