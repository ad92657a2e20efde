"""PHP projects that have a composer.json, and are tested with PHPUnit."""

import json
import re
import shlex
from dataclasses import replace
from datetime import datetime
from posixpath import basename

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.php import composer
from evaluator.languages.php.interpreter import PHP, harness
from evaluator.languages.php.phpunit import LIBRARY, REMEDY, installed_version
from evaluator.languages.php.toolchain import TOOLCHAIN
from evaluator.runners.project import Pins, Project
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import CompileError, Report, compile_solution
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_RUN = "(phpunit)"
_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
_IN_ITS_OWN_PROCESS = re.compile(rb"(?i)InSeparateProcess|processIsolation\s*=\s*.true")
_SET_UP = """mkdir -p vendor/bin
cp -f {autoload} vendor/autoload.php
printf '#!/bin/sh\\nexec %s "$@"\\n' {phpunit} >vendor/bin/phpunit
chmod +x vendor/bin/phpunit
export PATH="$PWD/vendor/bin:$PATH" EVALUATOR_AUTOLOAD={libraries}"""
_AS_A_COMMAND = """require "vendor/autoload.php"; $argv[0] = "phpunit";
exit(class_exists("PHPUnit\\\\TextUI\\\\Application")
? (new PHPUnit\\TextUI\\Application())->run($argv)
: (new PHPUnit\\TextUI\\Command())->run($argv));"""


class ComposerProject(Project):
    language = "php"
    runner = "composer-project"
    markers = ("composer.json",)
    source_patterns = ("*.php",)
    test_file_patterns = ("*Test.php", "*.phpt")
    test_patterns = ("*/tests/*", "*/Tests/*", "test/*")
    build_patterns = ("*/composer.json", "*/composer.lock", *_SETTINGS)
    other_patterns = (*Project.other_patterns, "vendor-bin/*", "rector.php", "ecs.php")

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        """Composer can't resolve as of a date. Without a lock file, it takes the newest."""
        pins = composer.resolve(environment, self.text("composer.json"), self.text("composer.lock"))
        return Pins({path: text.encode() for path, text in pins.items()})


class ComposerRunner(ProjectRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        libraries, lock = [], self.text(composer.LOCK)
        if lock:
            vendor = composer.install(environment, self.text(composer.MANIFEST), lock)
            libraries.append(vendor / "autoload.php")
        if not lock or not (vendor / composer.PHPUNIT).is_dir():
            if not (version := installed_version()):
                raise BrokenExerciseError(f"Its tests need PHPUnit in {LIBRARY}. Run `{REMEDY}`.")
            environment.versions["phpunit"] = version
            libraries.append(LIBRARY / "Autoload.php")
        self._harness = harness(environment, "run_project.php", str(environment.versions))
        self._php = (*PHP, f"-dinclude_path=.:{LIBRARY.parent}")
        folders = sorted({path.partition("/")[0] for path in self.exercise.tests})
        self._all = [] if any(name in self.files for name in _SETTINGS) else folders[:1]
        self.command = shlex.join(["vendor/bin/phpunit", *self.exercise.project.args, *self._all])
        self.setup = _SET_UP.format(
            autoload=shlex.quote(str(harness(environment, "autoload.php"))),
            phpunit=shlex.quote(shlex.join([*self._php, "-r", _AS_A_COMMAND, "--"])),
            libraries=shlex.quote(":".join(map(str, libraries))),
        )

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        for path, text in files.items():
            if path.endswith(".php") and text != self.text(path):
                compile_solution(sandbox, *self._php, "-l", f"./{path}")
        tests, plan = self.exercise.tests, sandbox.output_path("plan.json")
        loaded_again = any(_IN_ITS_OWN_PROCESS.search(data) for data in self.files.values())
        hidden = [
            p for p in tests if p.endswith("Test.php") and basename(p) not in self.quoted_names
        ]
        source = [path for path in {*self.files, *files} if self.exercise.may_write(path)]
        sandbox.write(
            {plan: json.dumps({"source": source, "hidden": [] if loaded_again else hidden})}
        )
        # Before version 10, PHPUnit takes only one path.
        arguments = (
            *self.exercise.project.args,
            *(self.chosen if len(self.chosen) == 1 else self._all),
        )
        signed = SignedReport(sandbox)
        done = self.run(
            sandbox, *self._php, self._harness, signed.key_path, signed.path, plan, *arguments
        )
        report = signed.read(done)
        if done.code and all(case.name == _RUN for case in report.cases):
            raise CompileError(done.output)
        # A warning or a risky test may fail the run, and only the output says which.
        told = (replace(c, message=done.output) if c.name == _RUN else c for c in report.cases)
        return replace(report, cases=tuple(told))
