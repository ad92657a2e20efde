"""Runs tests with Gradle: a real project's, or those of an exercise whose build is not plain.

A build script is a program, so even its downloads happen in a sandbox, which is given no tests.
"""

import re
import shlex
from pathlib import Path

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
from evaluator.runners.runner import Report, hook_source
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

GRADLE = ("gradle=9.3", "openjdk=21")
INIT_SCRIPT = hook_source(__file__, "init.gradle")
GRADLE_FILES = (
    *("*.gradle", "*.gradle.kts", "*/gradle.properties", "*/gradle.lockfile"),
    *("gradle/*", "buildSrc/*", "build-logic/*"),
)
_HIDE_TESTS = """allprojects {
    def sources = fileTree(dir: "src/test/java", include: "**/*.java")
    tasks.withType(Test).configureEach { doFirst { sources.files*.delete() } }
}"""


class GradleRunner(ProjectRunner):
    hides_tests = False

    def prepare(self, environment: BuildEnvironment) -> None:
        builds = {path: self.files[path] for path in self.files if matches(path, GRADLE_FILES)}
        wrapper = re.search(r"gradle-(\d+)", self.text("gradle/wrapper/gradle-wrapper.properties"))
        jdk = environment.use(JDK)
        older = wrapper and int(wrapper[1]) < 9
        prefix = environment.packages(*(("gradle=8", *GRADLE[1:]) if older else GRADLE))
        environment.mount(path=(prefix / "bin",), env={"JAVA_HOME": f"{prefix}/lib/jvm"})
        # Gradle refuses a project whose folder is missing.
        folders = {
            f"{path.partition('/src/')[0]}/.keep": b"" for path in self.files if "/src/" in path
        }
        settings = (
            f"org.gradle.daemon=false\norg.gradle.jvmargs=-Xmx1g {QUICK_START}\n"
            f"org.gradle.configuration-cache=false\norg.gradle.java.installations.paths={jdk}\n"
            "org.gradle.java.installations.auto-download=false\norg.gradle.vfs.watch=false\n"
        )

        def download(folder: Path) -> None:
            (folder / "init.gradle").write_text(INIT_SCRIPT)
            (folder / "gradle.properties").write_text(settings)
            command = (*IN_SHELL, "gradle", "-q", "-g", folder, "fetchDependencies")
            env = trusting_the_host(environment, folder)
            environment.fetch_in_sandbox(folder, what, *command, files=builds | folders, env=env)

        what = "Gradle's packages"
        fetched = environment.fetch("gradle", (builds, INIT_SCRIPT, settings), what, download)
        home = shlex.quote(str(fetched))
        self.setup = (
            f"{TEMPORARY}"
            f'export GRADLE_USER_HOME="$HOME/.gradle" GRADLE_RO_DEP_CACHE={home}/caches\n'
            'mkdir -p "$HOME/.gradle"\n'
            f'cp -f {home}/init.gradle {home}/gradle.properties "$HOME/.gradle"'
        )

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        command: tuple[str, ...] = (
            "gradle",
            "--offline",
            "--console=plain",
            "-q",
            "--continue",
            "test",
        )
        if self.hides_tests:
            sandbox.write({(script := sandbox.output_path("hide.gradle")): _HIDE_TESTS})
            command += ("-I", script)
        env = {"EVALUATOR_CLASSES": ",".join(class_names(self.chosen))}
        done = self.run(sandbox, *command, env=env)
        cases = read_reports(sandbox, "*/test-results/*/TEST-*.xml", self.files)
        return build_report(cases, done, failed="There were failing tests" in done.output)
