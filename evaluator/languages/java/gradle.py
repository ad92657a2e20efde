"""Runs tests with Gradle: a real project's, or those of an exercise whose build is not plain.

A build script is a program, so even its downloads happen in a sandbox, which is given no tests.
"""

import re
import shlex
from pathlib import Path

from evaluator.languages.java.builds import (
    IN_SHELL,
    QUICK_START,
    TEMPORARY,
    BuildRunner,
    class_names,
    jdk_home,
)
from evaluator.languages.java.jars import trusting_the_host
from evaluator.runners.project import matches
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import Report, hook_source
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

GRADLE = ("gradle=9.3", "openjdk=21")
INIT_SCRIPT = hook_source(__file__, "init.gradle")
GRADLE_FILES = (
    *("*.gradle", "*.gradle.kts", "*/gradle.properties", "*/gradle.lockfile"),
    *("gradle/*", "buildSrc/*", "build-logic/*"),
)
_TOOLCHAIN = re.compile(r"(?:JavaLanguageVersion\.of|jvmToolchain)\((8|11|17|21|25)\)")


class GradleRunner(BuildRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        builds = {path: self.files[path] for path in self.files if matches(path, GRADLE_FILES)}
        wrapper = re.search(r"gradle-(\d+)", self.text("gradle/wrapper/gradle-wrapper.properties"))
        self.command = shlex.join(["gradle", "test", *self.exercise.project.args])
        # Gradle itself runs on 21. A build that asks for another JDK must find just that one.
        named = _TOOLCHAIN.findall("".join(map(self.text, builds)))
        runtime = self.exercise.project.runtime or max(set(named) - {"21"}, key=int, default="")
        jdk = jdk_home(environment, runtime, 0)
        self.build_harness(environment)
        older = wrapper and int(wrapper[1]) < 9
        prefix = environment.packages(*(("gradle=8", *GRADLE[1:]) if older else GRADLE))
        environment.mount(path=(prefix / "bin",), env={"JAVA_HOME": f"{prefix}/lib/jvm"})
        # Gradle refuses a project whose folder is missing.
        folders = {
            f"{path.partition('/src/')[0]}/.keep": b"" for path in self.files if "/src/" in path
        }
        own = "org.gradle.jvmargs" in self.text("gradle.properties")
        settings = "" if own else f"org.gradle.jvmargs=-Xmx1g {QUICK_START}\n"
        settings += (
            "org.gradle.daemon=false\n"
            f"org.gradle.configuration-cache=false\norg.gradle.java.installations.paths={jdk}\n"
            "org.gradle.java.installations.auto-download=false\norg.gradle.vfs.watch=false\n"
            "kotlin.compiler.execution.strategy=in-process\n"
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

    def run_build(self, sandbox: Sandbox, env: dict[str, str]) -> Report:
        signed, script = SignedReport(sandbox), sandbox.output_path("report.gradle")
        sandbox.write({script: hook_source(__file__, "report.gradle")})
        env |= {"EVALUATOR_CLASSES": ",".join(class_names(self.chosen))}
        env |= {"EVALUATOR_JAR": str(self.jar), **signed.variables}
        options = ("--offline", "--console=plain", "-q", "--continue", "-I", script)
        return signed.read(
            self.run(sandbox, "gradle", *options, "test", *self.exercise.project.args, env=env)
        )
