"""What Maven's and Gradle's runs share."""

import re
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path, PurePosixPath

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.java import kotlin
from evaluator.languages.java.toolchain import JDK
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import CompileError, Report, hook_source, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case

# The optimising JIT costs a compiler more than it saves. Without it, javac's frames are larger, and
# long expressions would overflow a stack of the usual size.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xss16m"
# Java ignores TMPDIR, and a sandbox need not have a /tmp.
TEMPORARY = 'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djava.io.tmpdir=$TMPDIR"\n'
IN_SHELL = ("sh", "-c", f'{TEMPORARY}exec "$@"', "sh")
_GUARD, _SIGNER = "EvaluatorGuard.java", "EvaluatorReport.java"
_NOT_COMPILED = re.compile(r"(?i)compilation (error|fail)")
_NOTED = re.compile(r"\[guard\] (.*)")
_OTHER_FRAME = re.compile(
    r"(?m)^\s*(at (app//)?(org\.(junit|assertj|gradle)\.|java[.]|jdk\.|sun\.|worker\.|Evaluator).*"
    r"|\.\.\. ?\(?\d+ (more|remaining lines).*)(\n|$)"
)


def jdk_home(environment: BuildEnvironment, exact: str, least: int) -> Path:
    """The JDK that the suite names, else the machine's unless the build asks for a later one."""
    home, have = environment.use(JDK), int(environment.versions["java"].partition(".")[0])
    if exact and not exact.isdecimal():
        raise BrokenExerciseError(f"Its `runtime` is {exact!r}. Name a JDK, such as 21.")
    wanted = int(exact) if exact else have if least <= have else 21 if least <= 21 else 25
    if wanted != have:
        environment.versions["java"] = str(wanted)
        home = environment.packages(f"openjdk={wanted}", named_by_exercise=bool(exact))
    return home / "lib/jvm" if (home / "lib/jvm/release").exists() else home


def class_names(test_files: list[str]) -> list[str]:
    return [
        re.sub(r"^.*?src/test/\w+/|\.(java|kt)$", "", path).replace("/", ".") for path in test_files
    ]


def with_own_frames(cases: tuple[Case, ...]) -> tuple[Case, ...]:
    return tuple(replace(case, message=_OTHER_FRAME.sub("", case.message)) for case in cases)


class BuildRunner(ProjectRunner):
    """Puts `harness/EvaluatorGuard.java` into each JVM that runs tests."""

    def build_harness(self, environment: BuildEnvironment) -> None:
        sources = {name: hook_source(__file__, name) for name in (_GUARD, _SIGNER)}

        def build(folder: Path) -> None:
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write({**sources, "manifest": "Premain-Class: EvaluatorGuard\n"})
                # A build may run its tests on an older JDK.
                must_run(sandbox, "javac", "--release", "8", "-d", "out", _GUARD)
                must_run(sandbox, "javac", "--release", "17", "-d", "out", _SIGNER)
                jar = ("jar", "cfm", folder / "harness.jar", "manifest", "-C", "out", ".")
                must_run(sandbox, *IN_SHELL, *jar)

        self.jar = environment.build("java-guard", sources, "a test harness", build) / "harness.jar"
        tests = self.test_sources("*src/test/java/*.java", "*src/test/*.kt")
        walked = any(re.search("src/test/(java|kotlin)", text) for text in tests.values())
        # One module may compile the tests of another as its own.
        builds = (self.text(p) for p in self.files if p.endswith((".xml", ".gradle", ".kts")))
        walked = walked or any(re.search(r"\.\./\S*src/test", text) for text in builds)
        self._hidden = [p for p in tests if not (walked or Path(p).name in self.quoted_names)]

    @abstractmethod
    def run_build(self, sandbox: Sandbox, env: dict[str, str]) -> Report: ...

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        guard = sandbox.output_path("guard")
        hidden = "\n".join(f"{sandbox.folder}/{path}" for path in self._hidden)
        # Not only the edited ones, so that the reference's run shows what is usual for each.
        sources = (PurePosixPath(path) for path in (*files, *self.exercise.support))
        names = [path.stem for path in sources if path.suffix == ".java"]
        classes = "\n".join((*names, *kotlin.classes(self.files, files)))
        sandbox.write({f"{guard}/hidden": hidden, f"{guard}/classes": classes})
        report = self.run_build(sandbox, {"JAVA_TOOL_OPTIONS": f'"-javaagent:{self.jar}={guard}"'})
        output = re.sub(r"(?m)^Picked up JAVA_TOOL_OPTIONS.*\n", "", report.output)
        if report.exit_code and not report.cases and _NOT_COMPILED.search(output):
            errors = re.split(r"\nFAILURE: |\n\[ERROR\] Failed to execute", output)[0]
            raise CompileError(errors or output)
        # The solution can empty the file, and a long output is cut.
        noted = _NOTED.findall(sandbox.text(f"{guard}/found") + output)
        output = _NOTED.sub("", output)
        found = tuple(sorted({*noted, *kotlin.shadowing(self.files, files, self.exercise.tests)}))
        return Report(with_own_frames(report.cases), output, report.exit_code, suspicions=found)
