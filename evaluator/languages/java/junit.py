"""Java, with JUnit 5.

Where build.gradle only lists dependencies, javac and the JUnit launcher are called directly: the
first is kept warm, the second starts from an archive of its classes. Any other build goes through
Gradle.
"""

import re
from dataclasses import replace
from pathlib import Path

from evaluator.exercise import Files
from evaluator.languages.java.builds import with_own_frames
from evaluator.languages.java.gradle import GradleRunner
from evaluator.languages.java.jars import fetch_jars, plain_dependencies
from evaluator.languages.java.javac import COMPILER_JVM, JVM, MAIN, OPTIONS, Javac
from evaluator.languages.java.toolchain import JDK
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import (
    AgentEnvironment,
    Report,
    Runner,
    TamperedError,
    hook_source,
    must_run,
)
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import CaseOutcome

_HOOKS = (
    "EvaluatorLauncher.java",
    "EvaluatorReport.java",
    "EvaluatorCompiler.java",
    "WarmUpTest.java",
)
_WATCHER = "EvaluatorAssertJ.java"
_DISABLED = re.compile(
    rb'@(?:org\.junit\.jupiter\.api\.)?Disabled\b(?:\s*\((?:"(?:\\.|[^"\\])*"|[^)"])*\))?'
)
_AS_GRADLE = ("-ea", "-Xmx512m", "-XX:+ExitOnOutOfMemoryError")
# The JIT skips code that runs only a few hundred times; hot loops still get its best tier.
_QUICK_START = (
    "-XX:Tier3InvocationThreshold=2000",
    "-XX:Tier3MinInvocationThreshold=1000",
    "-XX:Tier3CompileThreshold=10000",
    "-XX:Tier4InvocationThreshold=15000",
)
_TESTS = "src/test/java/"
# Deep enough to show which line of a test began an endless recursion.
_WHOLE_TRACES = "-XX:MaxJavaStackTraceDepth=100000"
_FRAMEWORK = re.compile(r"org/(junit|assertj|opentest4j)/")


class JUnit(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(JDK)
        self._tests = {
            path: _DISABLED.sub(b"", content)
            for path, content in self.exercise.tests.items()
            if path.endswith(".java")
        }
        dependencies = plain_dependencies(self.exercise.support)
        self._gradle = None
        if not dependencies:
            # Exercises ship a wrapper of any age, and all of them build with the newest Gradle.
            support = {p: v for p, v in self.exercise.support.items() if "/wrapper/" not in p}
            self._gradle = GradleRunner(replace(self.exercise, support=support), environment)
            return
        jars = fetch_jars(environment, dependencies)
        sources = {name: hook_source(__file__, name) for name in (*_HOOKS, _WATCHER)}

        def warm(folder: Path) -> None:
            launcher = folder / "launcher.jar"
            classes = ":".join([*jars, str(launcher)])
            javac = (*OPTIONS, "-cp", classes, "-d", "out")
            build = (*javac, *_HOOKS)
            launch = ("EvaluatorLauncher", "key", "/dev/null", "evaluator.WarmUpTest")
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write({**sources, "key": "key"})
                must_run(sandbox, "javac", *build)
                # This fails where there is no AssertJ to watch.
                sandbox.run("javac", *javac, _WATCHER)
                drafts = f"-J-Djava.io.tmpdir={sandbox.root}/temp"
                must_run(sandbox, "jar", drafts, "cf", launcher, "-C", "out", ".")
                dump = f"-XX:ArchiveClassesAtExit={folder}"
                sandbox.run(*COMPILER_JVM, f"{dump}/javac.jsa", "-cp", launcher, MAIN, *build)
                sandbox.run(*JVM, f"{dump}/junit.jsa", "-cp", classes, *launch)

        self._warm = environment.build("junit", (sources, COMPILER_JVM), "JUnit's launcher", warm)
        self._jars = ":".join([*jars, str(self._warm / "launcher.jar")])
        self._javac = Javac(environment, self._warm, ":".join(jars))

    def fixed_files(self) -> dict[str, str | bytes]:
        return {**super().fixed_files(), **self._tests}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        report = (
            self._gradle.run_tests(sandbox, files)
            if self._gradle
            else self._directly(sandbox, files)
        )
        sources = {path: text.decode(errors="replace") for path, text in self._tests.items()}
        return replace(report, cases=with_own_frames(report.cases), sources=sources)

    def _directly(self, sandbox: Sandbox, files: Files) -> Report:
        classes = sandbox.output_path("classes")
        self._compile(sandbox, files, classes)
        # The jars come first, so that no class of a solution stands in for one of theirs.
        path = f"{self._jars}:{classes}:src/test/resources:src/main/resources"
        options = (
            f"-XX:SharedArchiveFile={self._warm}/junit.jsa",
            f"-Djava.io.tmpdir={sandbox.root}/temp",
            _WHOLE_TRACES,
        )
        signed = SignedReport(sandbox)
        launch = ("-cp", path, "EvaluatorLauncher", signed.key_path, signed.path)
        done = sandbox.run(
            *JVM, *_AS_GRADLE, *_QUICK_START, *options, *launch, *self._test_classes()
        )
        report = signed.read_with_crash(done, "Terminating due to java.lang.OutOfMemoryError")
        # The assertions are checked after the last test, so passes count only once that is done.
        passed = all(case.outcome is CaseOutcome.PASSED for case in report.cases)
        finished = any('["","finished"' in record for record in signed.records()[-1:])
        return replace(report, cases=()) if passed and not finished else report

    def _compile(self, sandbox: Sandbox, files: Files, into: str) -> None:
        paths = [*files, *self.exercise.support, *self.exercise.tests]
        sources = sorted(p for p in paths if re.fullmatch(r"src/(main|test)/java/.*\.java", p))
        tests = [path for path in sources if path.startswith(_TESTS)]
        if self._may_use_tests(files, tests):
            alone = [path for path in sources if path not in tests]
            self._javac.compile(sandbox, alone, sandbox.output_path("alone"))
        self._javac.compile(sandbox, sources, into)
        intended = any(map(_FRAMEWORK.search, (*self.exercise.stub, *self.fixed_files())))
        if not intended and any(map(_FRAMEWORK.match, sandbox.files(into))):
            raise TamperedError("It adds classes to the test framework's packages.")
        sandbox.run("rm", "-f", "--", *tests)

    def _may_use_tests(self, files: Files, tests: list[str]) -> bool:
        """Whether they name a class of the tests, in an exercise that doesn't mean them to."""
        names = [Path(path).stem for path in tests]
        given = (*self.exercise.stub.values(), *(self.exercise.reference or {}).values())
        given += tuple(map(self.support_text, self.exercise.support))
        if any(name in source for source in given for name in names):
            return False
        # Escapes can spell any name.
        return any(name in source for source in files.values() for name in (*names, "\\u"))

    def agent_environment(self) -> AgentEnvironment:
        if self._gradle:
            return self._gradle.agent_environment()
        return AgentEnvironment({"CLASSPATH": f".:{self._jars}"})

    def _test_classes(self) -> list[str]:
        classes = []
        for source in self.test_sources(f"{_TESTS}*.java").values():
            package = re.search(r"^package ([\w.]+);", source, re.M)
            names = re.findall(r"^(?:(?:public|final) +)*class (\w+)", source, re.M)
            classes += [f"{package[1]}.{name}" if package else name for name in names]
        return classes

    def declared(self) -> list[str]:
        method = r"(?s)^\s*@Test\b.*?\bvoid\s+(\w+)\s*\("
        sources = self.test_sources("*.java").values()
        return [name for source in sources for name in re.findall(method, source, re.M)]
