"""Runs a real project's tests with Maven.

Its plugins are programs, so even the downloads happen in a sandbox, which is given none of the
project's tests.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from posixpath import dirname

from evaluator.languages.java.builds import (
    IN_SHELL,
    QUICK_START,
    TEMPORARY,
    BuildRunner,
    class_names,
    jdk_home,
)
from evaluator.languages.java.jars import trusting_the_host
from evaluator.runners.junit_xml import read_reports
from evaluator.runners.project import matches
from evaluator.runners.project_runner import failed_check
from evaluator.runners.runner import Report
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.host import DownloadError
from evaluator.verdict import Case, CaseOutcome

MAVEN_FILES = ("*/pom.xml", ".mvn/*")
# Plugins that check or measure the code. They could fail a right solution for its style.
_CHECKS = (
    *("rat", "checkstyle", "enforcer", "spotless.check", "spotless.apply", "jacoco", "pmd", "cpd"),
    *("spotbugs", "animal.sniffer", "license", "formatter", "impsort", "fmt", "japicmp"),
    *("maven.javadoc", "maven.buildNumber", "maven.gitcommitid", "spring-javaformat"),
)
_MAVEN = ("mvn", "-B", "-q", "-Dstyle.color=never", *(f"-D{name}.skip=true" for name in _CHECKS))
_TOTALS = re.compile(
    r"(?m)^(?:\[\w+\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), "
    r"Skipped: (\d{1,9})(?:, Flakes: \d+)?$"
)
_CRASH = re.compile(r"The forked VM terminated without .*|There was an error in the forked process")
_GENERATED_FROM = re.compile(r"(.*/)?src/(main|test)/(?!java|kotlin|groovy|scala|resources)[^/]+/")
_UNFORKED = re.compile(r"<forkCount>\s*0|<forkMode>\s*never")


class MavenRunner(BuildRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        builds = {path: self.files[path] for path in self.files if matches(path, MAVEN_FILES)}
        release = r"(?:release|source|target|java\.?[vV]ersion)>(\d\d)<"
        needed = max(map(int, re.findall(release, "".join(map(self.text, builds)))), default=0)
        project = self.exercise.project
        environment.mount(env={"JAVA_HOME": str(jdk_home(environment, project.runtime, needed))})
        self.command = shlex.join(["mvn", "test", *project.args])
        self.build_harness(environment)
        environment.mount(path=(environment.packages("maven=3.9") / "bin",))
        # Surefire fetches its provider only for a module that has a test class.
        tests = {f"./{dirname(p)}/src/test/java/WarmTest.java": "class WarmTest {}" for p in builds}

        def download(folder: Path) -> None:
            command = (*IN_SHELL, *_MAVEN, f"-Dmaven.repo.local={folder}/repository", *project.args)
            env = trusting_the_host(environment, folder) | {"MAVEN_OPTS": QUICK_START}
            command += ("-Dtest=WarmTest", "-Dmaven.main.skip=true", *_selecting([]))
            # A file's being there may switch on a profile, and so a plugin.
            support = self.exercise.support
            others = {path: support[path] for path in support if not path.endswith(".java")}
            # A code generator fetches its compiler only when it has something to compile.
            schemas = {path: self.files[path] for path in self.files if _GENERATED_FROM.match(path)}
            files: dict[str, str | bytes] = {**others, **schemas, **builds, **tests}
            fetch = partial(
                environment.fetch_in_sandbox, folder, what, *command, files=files, env=env
            )
            try:
                fetch("test")
            except DownloadError:
                # A plugin may need the real classes. It has been fetched, unlike those after it.
                fetch("--fail-never", "test")
                fetch("test-compile", "surefire:test")

        what = "the project's Maven packages"
        repository = (
            environment.fetch("maven", (builds, _MAVEN, project.args), what, download)
            / "repository"
        )
        options = f"-o -Dmaven.repo.local.tail={repository} -Dmaven.repo.local=$HOME/.m2/repository"
        self.setup = f'{TEMPORARY}export MAVEN_ARGS="{options}"'
        # These would replace the project's own, and reach tests that run in Maven's JVM.
        if not (self.text(".mvn/jvm.config") or _UNFORKED.search("".join(map(self.text, builds)))):
            self.setup += f' MAVEN_OPTS="{QUICK_START}"'

    def run_build(self, sandbox: Sandbox, env: dict[str, str]) -> Report:
        options = ["-Dmaven.test.failure.ignore", "-Dmaven.test.redirectTestOutputToFile"]
        options += ["-Dsurefire.skipAfterFailureCount=0", *_selecting(class_names(self.chosen))]
        talking = (word for word in _MAVEN if word != "-q")
        done = self.run(sandbox, *talking, "test", *options, *self.exercise.project.args, env=env)
        cases = read_reports(sandbox, "*/surefire-reports/TEST-*.xml", self.files)
        output = re.sub(r"(?m)^\[(INFO|WARNING)\].*\n", "", done.output)
        return Report((*cases, *_discrepancies(cases, done.output)), output, done.code)


def _discrepancies(cases: tuple[Case, ...], printed: str) -> Iterator[Case]:
    """A solution can write the XML, but it can't take back the totals that Maven has printed. Where
    they differ with the reference too, these cases are left out like any other that it fails."""
    totals = [tuple(map(int, found)) for found in _TOTALS.findall(printed)]
    ran, failures, errors, skipped = map(sum, zip((0, 0, 0, 0), *totals, strict=True))
    outcomes = Counter(case.outcome for case in cases)
    for name, differs in {
        "failures": outcomes[CaseOutcome.FAILED] < failures + errors,
        "skipped tests": outcomes[CaseOutcome.SKIPPED] < skipped,
        "tests": len(cases) > ran,
    }.items():
        if differs:
            why = "The XML reports do not hold what Maven counted."
            yield failed_check(f"Maven's count of {name}", why)
    if crash := _CRASH.search(printed):
        yield failed_check("Surefire's JVM", crash[0])


def _selecting(classes: list[str]) -> tuple[str, ...]:
    """With their nested classes."""
    chosen = (f"-Dtest={','.join(f'{name},{name}$*' for name in classes)}",) if classes else ()
    return (*chosen, "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
