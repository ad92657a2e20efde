"""Runs a real project's tests with Maven.

Its plugins are programs, so even the downloads happen in a sandbox, which is given none of the
project's tests.
"""

import re
from pathlib import Path
from posixpath import dirname

from evaluator.exercise import Files
from evaluator.languages.java.builds import (
    IN_SHELL,
    QUICK_START,
    TEMPORARY,
    build_report,
    class_names,
)
from evaluator.languages.java.jars import trusting_the_host
from evaluator.languages.java.toolchain import JDK
from evaluator.runners.junit_xml import read_reports
from evaluator.runners.project import matches
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import Report
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

MAVEN_FILES = ("*/pom.xml", ".mvn/*")
# Plugins that check or measure the code. They could fail a right solution for its style.
_CHECKS = (
    *("rat", "checkstyle", "enforcer", "spotless.check", "spotless.apply", "jacoco", "pmd", "cpd"),
    *("spotbugs", "animal.sniffer", "license", "formatter", "impsort", "fmt", "japicmp"),
    *("maven.javadoc", "maven.buildNumber", "maven.gitcommitid", "spring-javaformat"),
)
_MAVEN = ("mvn", "-B", "-q", "-Dstyle.color=never", *(f"-D{name}.skip=true" for name in _CHECKS))


class MavenRunner(ProjectRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        builds = {path: self.files[path] for path in self.files if matches(path, MAVEN_FILES)}
        release = r"(?:release|source|target|java\.?[vV]ersion)>(\d\d)<"
        needed = max(map(int, re.findall(release, "".join(map(self.text, builds)))), default=0)
        _use_jdk(environment, needed)
        environment.mount(path=(environment.packages("maven=3.9") / "bin",))
        # Surefire fetches its provider only for a module that has a test class.
        tests = {f"./{dirname(p)}/src/test/java/WarmTest.java": "class WarmTest {}" for p in builds}

        def download(folder: Path) -> None:
            command = (*_MAVEN, f"-Dmaven.repo.local={folder}/repository", "test", *_selecting([]))
            env = trusting_the_host(environment, folder) | {"MAVEN_OPTS": QUICK_START}
            command += ("-Dtest=WarmTest", "-Dmaven.main.skip=true")
            # A file's being there may switch on a profile, and so a plugin.
            support = self.exercise.support
            others = {path: support[path] for path in support if not path.endswith(".java")}
            files: dict[str, str | bytes] = {**others, **builds, **tests}
            environment.fetch_in_sandbox(folder, what, *IN_SHELL, *command, files=files, env=env)

        what = "the project's Maven packages"
        repository = environment.fetch("maven", (builds, _MAVEN), what, download) / "repository"
        options = f"-o -Dmaven.repo.local.tail={repository} -Dmaven.repo.local=$HOME/.m2/repository"
        self.setup = f'{TEMPORARY}export MAVEN_ARGS="{options}" MAVEN_OPTS="{QUICK_START}"'

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        options = ["-Dmaven.test.failure.ignore", "-Dmaven.test.redirectTestOutputToFile"]
        options += ["-Dsurefire.rerunFailingTestsCount=0", "-Dsurefire.skipAfterFailureCount=0"]
        done = self.run(sandbox, *_MAVEN, "test", *options, *_selecting(class_names(self.chosen)))
        cases = read_reports(sandbox, "*/surefire-reports/TEST-*.xml", self.files)
        return build_report(
            cases, done, failed=bool(re.search(r"<<< (FAILURE|ERROR)!", done.output))
        )


def _use_jdk(environment: BuildEnvironment, release: int) -> None:
    home = environment.use(JDK)
    if release > int(environment.versions["java"].partition(".")[0]):
        version = environment.versions["java"] = str(21 if release <= 21 else 25)
        home = environment.packages(f"openjdk={version}") / "lib/jvm"
    environment.mount(
        env={"JAVA_HOME": str(home if (home / "release").exists() else home / "lib/jvm")}
    )


def _selecting(classes: list[str]) -> tuple[str, ...]:
    """With their nested classes."""
    chosen = (f"-Dtest={','.join(f'{name},{name}$*' for name in classes)}",) if classes else ()
    return (*chosen, "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
