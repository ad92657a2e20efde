"""PHP, with script tests."""

import re

from evaluator.exercise import Files
from evaluator.languages.base import Language
from evaluator.languages.script import ScriptRunner
from evaluator.toolchains import Toolchain

TOOLCHAIN = Toolchain(
    name="php",
    program="php",
    packages=("php=8.5", "libcurl=8"),  # which that package needs and does not ask for
    probe="""php -r 'echo PHP_VERSION; mb_strlen(""); new DOMDocument();'""",
    minimum=(8, 1),
    extra_folders=("etc/php*",),
)
# Distributions ship different defaults; the sandbox's limits are the ones that count.
_SETTINGS = ("display_errors=stderr", "log_errors=0", "html_errors=0", "memory_limit=-1")
_PHP = ("php", *(f"-d{setting}" for setting in _SETTINGS), "-dshort_open_tag=0")


class PhpScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = (*_PHP, "-l")
    interpreter = _PHP


def _add_open_tags(files: Files) -> tuple[Files, tuple[str, ...]]:
    # The tag goes on the first line, so that line numbers in errors stay those of the reply.
    repaired = {
        path: "<?php " + text.removeprefix("\ufeff")
        for path, text in files.items()
        if path.endswith(".php") and text.strip() and not _has_open_tag(text)
    }
    return {**files, **repaired}, ("missing_php_tag",) if repaired else ()


def _has_open_tag(text: str) -> bool:
    """Where a line or a piece of HTML ends, as opposed to inside a string."""
    return bool(re.search(r"(^\ufeff?|>)[ \t]*<\?(php\b|=)", text, re.MULTILINE | re.IGNORECASE))


RUNNERS = {"php-script": PhpScript}
LANGUAGE = Language(
    name="php",
    runner="php-script",
    flat_runner="php-script",
    suffixes=(".php",),
    toolchain=TOOLCHAIN,
    test_files=("tests/*", "*Test.php"),
    repair=_add_open_tags,
)
