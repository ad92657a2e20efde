"""Runs a real project's tests with Maven or Gradle.

Their plugins are programs, so even the downloads happen in a sandbox, which is given none of the
project's tests.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from posixpath import dirname

from evaluator.exercise import Files
from evaluator.languages.java.gradle import trusting_the_host
from evaluator.languages.java.toolchain import JDK
from evaluator.runners.junit_xml import from_junit_xml
from evaluator.runners.project import matches
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import CompileError, Report, hook_source
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case, CaseOutcome

MAVEN_FILES = ("*/pom.xml", ".mvn/*")
GRADLE_FILES = (
    *("*.gradle", "*.gradle.kts", "*/gradle.properties", "*/gradle.lockfile"),
    *("gradle/*", "buildSrc/*", "build-logic/*"),
)
# Plugins that check or measure the code. They could fail a right solution for its style.
_CHECKS = (
    *("rat", "checkstyle", "enforcer", "spotless.check", "spotless.apply", "jacoco", "pmd", "cpd"),
    *("spotbugs", "animal.sniffer", "license", "formatter", "impsort", "fmt", "japicmp"),
    *("maven.javadoc", "maven.buildNumber", "maven.gitcommitid", "spring-javaformat"),
)
_MAVEN = ("mvn", "-B", "-q", "-Dstyle.color=never", *(f"-D{name}.skip=true" for name in _CHECKS))
_QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# Java ignores TMPDIR, and a sandbox need not have a /tmp.
_TEMPORARY = 'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djava.io.tmpdir=$TMPDIR"\n'
_IN_SHELL = ("sh", "-c", f'{_TEMPORARY}exec "$@"', "sh")
_FOREIGN_FRAME = re.compile(r"\n\s+at (?:java\.base/|java\.|jdk\.|sun\.|org\.(?:junit|gradle)\.).*")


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
            env = trusting_the_host(environment, folder) | {"MAVEN_OPTS": _QUICK_START}
            command += ("-Dtest=WarmTest", "-Dmaven.main.skip=true")
            # A file's being there may switch on a profile, and so a plugin.
            support = self.exercise.support
            others = {path: support[path] for path in support if not path.endswith(".java")}
            files: dict[str, str | bytes] = {**others, **builds, **tests}
            environment.fetch_in_sandbox(folder, what, *_IN_SHELL, *command, files=files, env=env)

        what = "the project's Maven packages"
        repository = environment.fetch("maven", (builds, _MAVEN), what, download) / "repository"
        options = f"-o -Dmaven.repo.local.tail={repository} -Dmaven.repo.local=$HOME/.m2/repository"
        self.setup = f'{_TEMPORARY}export MAVEN_ARGS="{options}" MAVEN_OPTS="{_QUICK_START}"'

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        options = ["-Dmaven.test.failure.ignore", "-Dmaven.test.redirectTestOutputToFile"]
        options += ["-Dsurefire.rerunFailingTestsCount=0", "-Dsurefire.skipAfterFailureCount=0"]
        done = self.run(sandbox, *_MAVEN, "test", *options, *_selecting(_classes(self.chosen)))
        cases = _cases(sandbox, "*/surefire-reports/TEST-*.xml", self.files)
        return _report(cases, done, failed=bool(re.search(r"<<< (FAILURE|ERROR)!", done.output)))


class GradleRunner(ProjectRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        builds = {path: self.files[path] for path in self.files if matches(path, GRADLE_FILES)}
        wrapper = re.search(r"gradle-(\d+)", self.text("gradle/wrapper/gradle-wrapper.properties"))
        gradle = "gradle=8" if wrapper and int(wrapper[1]) < 9 else "gradle=9.3"
        jdk = environment.use(JDK)
        prefix = environment.packages(gradle, "openjdk=21")
        environment.mount(path=(prefix / "bin",), env={"JAVA_HOME": f"{prefix}/lib/jvm"})
        script = hook_source(__file__, "project.gradle")
        # Gradle refuses a project whose folder is missing.
        folders = {
            f"{path.partition('/src/')[0]}/.keep": b"" for path in self.files if "/src/" in path
        }
        settings = (
            f"org.gradle.daemon=false\norg.gradle.jvmargs=-Xmx1g {_QUICK_START}\n"
            f"org.gradle.configuration-cache=false\norg.gradle.java.installations.paths={jdk}\n"
            "org.gradle.java.installations.auto-download=false\norg.gradle.vfs.watch=false\n"
        )

        def download(folder: Path) -> None:
            (folder / "init.gradle").write_text(script)
            (folder / "gradle.properties").write_text(settings)
            command = ("gradle", "-q", "-g", folder, "fetchDependencies")
            env = trusting_the_host(environment, folder)
            environment.fetch_in_sandbox(
                folder, what, *_IN_SHELL, *command, files=builds | folders, env=env
            )

        what = "the project's Gradle packages"
        home = shlex.quote(
            str(environment.fetch("gradle", (builds, script, settings), what, download))
        )
        self.setup = (
            f"{_TEMPORARY}"
            f'export GRADLE_USER_HOME="$HOME/.gradle" GRADLE_RO_DEP_CACHE={home}/caches\n'
            'mkdir -p "$HOME/.gradle"\n'
            f'cp -f {home}/init.gradle {home}/gradle.properties "$HOME/.gradle"'
        )

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        command = ("gradle", "--offline", "--console=plain", "-q", "--continue", "test")
        done = self.run(
            sandbox, *command, env={"EVALUATOR_CLASSES": ",".join(_classes(self.chosen))}
        )
        cases = _cases(sandbox, "*/test-results/*/TEST-*.xml", self.files)
        return _report(cases, done, failed="There were failing tests" in done.output)


def _use_jdk(environment: BuildEnvironment, release: int) -> None:
    home = environment.use(JDK)
    if release > int(environment.versions["java"].partition(".")[0]):
        version = environment.versions["java"] = str(21 if release <= 21 else 25)
        home = environment.packages(f"openjdk={version}") / "lib/jvm"
    environment.mount(
        env={"JAVA_HOME": str(home if (home / "release").exists() else home / "lib/jvm")}
    )


def _classes(test_files: list[str]) -> list[str]:
    return [re.sub(r"^.*?src/test/\w+/|\.java$", "", path).replace("/", ".") for path in test_files]


def _selecting(classes: list[str]) -> tuple[str, ...]:
    """With their nested classes."""
    chosen = (f"-Dtest={','.join(f'{name},{name}$*' for name in classes)}",) if classes else ()
    return (*chosen, "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")


def _cases(sandbox: Sandbox, pattern: str, given: Mapping[str, bytes]) -> tuple[Case, ...]:
    paths = sorted(p for p in sandbox.files() if matches(p, (pattern,)) and p not in given)
    return tuple(
        Case(case.name, case.outcome, _FOREIGN_FRAME.sub("", case.message))
        for path in paths
        for case in from_junit_xml(sandbox.read(path))
    )


def _report(cases: tuple[Case, ...], done: CommandResult, failed: bool) -> Report:
    """`failed` is what the build tool printed, which a solution can't take back."""
    done = replace(done, output=re.sub(r"(?m)^Picked up JAVA_TOOL_OPTIONS.*\n", "", done.output))
    if done.code and not cases and re.search(r"(?i)compilation (error|fail)", done.output):
        raise CompileError(
            re.split(r"\nFAILURE: |\n\[ERROR\] Failed to execute", done.output)[0] or done.output
        )
    if failed and cases and all(case.outcome is not CaseOutcome.FAILED for case in cases):
        cases = ()
    return Report(cases, done.output, done.code)
