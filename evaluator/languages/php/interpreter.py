"""How PHP is started, and where its harness is."""

from pathlib import Path

from evaluator.runners.runner import hook_source
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.host import write_files

# Distributions ship different defaults; the sandbox's limits are the ones that count.
_SETTINGS = ("display_errors=stderr", "log_errors=0", "html_errors=0", "memory_limit=-1")
PHP = ("php", *(f"-d{setting}" for setting in _SETTINGS), "-dshort_open_tag=0")


def harness(environment: BuildEnvironment, name: str, version: str = "") -> Path:
    files = {
        each: hook_source(__file__, each) for each in ("shared.php", "phpunit_guard.php", name)
    }
    key = (files, version)
    return environment.build("php", key, "a test harness", lambda to: write_files(to, files)) / name
