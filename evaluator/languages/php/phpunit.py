"""PHP, with PHPUnit."""

import re
from pathlib import Path

from evaluator.digest import digest
from evaluator.errors import SetupError
from evaluator.exercise import Files
from evaluator.languages.php.interpreter import PHP, harness
from evaluator.languages.php.toolchain import TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import Report, Runner, compile_solution
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

LIBRARY = Path("/usr/share/php/PHPUnit")
"""Where Debian and Ubuntu put it. conda-forge has no PHPUnit."""
REMEDY = "apt install phpunit"
_PHP = (*PHP, f"-dinclude_path=.:{LIBRARY.parent}", "-ddate.timezone=UTC")


def installed_version() -> str | None:
    try:
        source = (LIBRARY / "Runner/Version.php").read_text("utf-8")
    except OSError:
        return None
    found = re.search(r"'(\d+\.\d+[\d.]*)'", source)
    return found[1] if found else digest(source)[:12]


class PhpUnit(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        if not (version := installed_version()):
            raise SetupError(f"These tests need PHPUnit in {LIBRARY}. Run `{REMEDY}`.")
        environment.versions["phpunit"] = version
        self._harness = harness(environment, "run_phpunit.php", version)
        sources = self.test_sources("*.php")
        self._tests = {p: text for p, text in sources.items() if re.search(r"\bextends\b", text)}
        # In a flat suite, the others are shared by all tasks.
        if (script := self.exercise.options.get("script")) in self._tests:
            self._tests = {script: self._tests[script]}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        for path in files:
            if path.endswith(".php"):
                compile_solution(sandbox, *_PHP, "-l", f"./{path}")
        report = SignedReport(sandbox)
        start = (self._harness, LIBRARY / "Autoload.php")
        done = sandbox.run(*_PHP, *start, report.key_path, report.path, *self._tests)
        return Report(report.read(done).cases, done.output, done.code)

    def declared(self) -> list[str]:
        method = r"(?m)^\s*(?:public )?function (test\w*)\("
        return [name for source in self._tests.values() for name in re.findall(method, source)]


def describe_phpunit() -> str:
    version = installed_version()
    return (
        f"PHPUnit {version}" if version else f"no PHPUnit, which only its own tests need: {REMEDY}"
    )
