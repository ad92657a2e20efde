"""Java, with JUnit 5.

Where build.gradle only lists dependencies, javac and the JUnit launcher are called directly: the
first is kept warm, the second starts from an archive of its classes. Any other build goes through
Gradle.
"""

import re
from pathlib import Path

from evaluator.exercise import Files
from evaluator.languages.java.gradle import Gradle, fetch_jars, plain_dependencies
from evaluator.languages.java.javac import COMPILER_JVM, JVM, MAIN, OPTIONS, Javac
from evaluator.languages.java.toolchain import JDK
from evaluator.languages.reports import REPORT, from_harness
from evaluator.languages.runner import (
    AgentEnvironment,
    Report,
    Runner,
    hook_source,
    must_run,
)
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_HOOKS = ("EvaluatorLauncher.java", "EvaluatorCompiler.java", "WarmUpTest.java")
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


class JUnit(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(JDK)
        dependencies = plain_dependencies(self.exercise.support)
        self._gradle = None if dependencies else Gradle(self.exercise, environment)
        if not dependencies:
            return
        jars = fetch_jars(environment, dependencies)
        sources = {name: hook_source(__file__, name) for name in _HOOKS}

        def warm(folder: Path) -> None:
            launcher = folder / "launcher.jar"
            classes = ":".join([*jars, str(launcher)])
            build = (*OPTIONS, "-cp", classes, "-d", "out", *sources)
            launch = ("EvaluatorLauncher", "/dev/null", "evaluator.WarmUpTest")
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write(sources)
                must_run(sandbox, "javac", *build)
                must_run(
                    sandbox,
                    "jar",
                    f"-J-Djava.io.tmpdir={sandbox.root}/temp",
                    "cf",
                    launcher,
                    "-C",
                    "out",
                    ".",
                )
                dump = f"-XX:ArchiveClassesAtExit={folder}"
                sandbox.run(*COMPILER_JVM, f"{dump}/javac.jsa", "-cp", launcher, MAIN, *build)
                sandbox.run(*JVM, f"{dump}/junit.jsa", "-cp", classes, *launch)

        self._warm = environment.build("junit", (sources, COMPILER_JVM), "JUnit's launcher", warm)
        self._jars = ":".join([*jars, str(self._warm / "launcher.jar")])
        self._javac = Javac(environment, self._warm, ":".join(jars))

    def fixed_files(self) -> dict[str, str | bytes]:
        enabled = {
            path: _DISABLED.sub(b"", content)
            for path, content in self.exercise.tests.items()
            if path.endswith(".java")
        }
        return {**super().fixed_files(), **enabled}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        if self._gradle:
            return self._gradle.test(sandbox)
        paths = [*files, *self.exercise.support, *self.exercise.tests]
        sources = sorted(p for p in paths if re.fullmatch(r"src/(main|test)/java/.*\.java", p))
        classes = sandbox.output_path("classes")
        self._javac.compile(sandbox, sources, classes)
        # The jars come first, so that no class of a solution stands in for one of theirs.
        path = f"{self._jars}:{classes}:src/test/resources:src/main/resources"
        options = (
            f"-XX:SharedArchiveFile={self._warm}/junit.jsa",
            f"-Djava.io.tmpdir={sandbox.root}/temp",
        )
        launch = (
            "-cp",
            path,
            "EvaluatorLauncher",
            sandbox.output_path(REPORT),
            *self._test_classes(),
        )
        done = sandbox.run(*JVM, *_AS_GRADLE, *_QUICK_START, *options, *launch)
        return from_harness(sandbox, done, "Terminating due to java.lang.OutOfMemoryError")

    def agent_environment(self) -> AgentEnvironment:
        return (
            AgentEnvironment()
            if self._gradle
            else AgentEnvironment({"CLASSPATH": f".:{self._jars}"})
        )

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
