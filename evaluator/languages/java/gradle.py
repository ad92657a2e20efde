"""Java's build files: the jars that a plain build names, or Gradle itself."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from evaluator.errors import SetupError
from evaluator.exercise import Exercise
from evaluator.languages.java.toolchain import JDK
from evaluator.runners.junit_xml import from_junit_xml
from evaluator.runners.runner import CompileError, Report, hook_source, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import DownloadError, host_authorities

_MAVEN = ("maven=3.9",)
GRADLE = ("gradle=9.3", "openjdk=21")
INIT_SCRIPT = hook_source(__file__, "init.gradle")
DEFAULT_BUILD = b"""plugins { id "java" }

repositories { mavenCentral() }

dependencies {
    testImplementation platform("org.junit:junit-bom:5.10.0")
    testImplementation "org.junit.jupiter:junit-jupiter"
    testImplementation "org.assertj:assertj-core:3.25.1"
}

test { useJUnitPlatform() }
"""
_HIDE_TESTS = """allprojects {
    def sources = fileTree(dir: "src/test/java", include: "**/*.java")
    tasks.withType(Test).configureEach { doFirst { sources.files*.delete() } }
}"""
_DEPENDENCY = re.compile(
    r"""(?:testI|i)mplementation ?\(?(platform\()?["']([\w.-]+:[\w.-]+(?::[\w.-]+)?)["']\)*"""
)
_HARMLESS = re.compile(
    r"""(plugins|repositories|dependencies|test|testLogging) ?\{|\}|(//.*)?|mavenCentral\(\)"""
    r"""|(id|apply plugin:) ["'](java|eclipse|idea)["']|useJUnitPlatform\(\)"""
    r"""|(exceptionFormat|showStandardStreams|events)\b[ =\w"',\[\]]*"""
    r"""|testRuntimeOnly ?\(?["']org\.junit\.platform:junit-platform-launcher["']\)?"""
)
_LAUNCHER = "org.junit.platform:junit-platform-launcher"


def plain_dependencies(support: Mapping[str, bytes]) -> list[str] | None:
    """`group:artifact[:version][:bom]` each, or None if the build does more than name them."""
    dependencies = []
    script = support.get("build.gradle", b"?").decode(errors="replace")
    for line in script.replace("{", "{\n").replace("}", "\n}\n").splitlines():
        if found := _DEPENDENCY.fullmatch(line.strip()):
            dependencies.append(found[2] + (":bom" if found[1] else ""))
        elif not _HARMLESS.fullmatch(line.strip()):
            return None
    has_launcher = any(each.startswith("org.junit:junit-bom:") for each in dependencies)
    return sorted({*dependencies, _LAUNCHER}) if has_launcher else None


def fetch_jars(environment: BuildEnvironment, dependencies: list[str]) -> list[str]:
    """Maven resolves them, with the user's own mirror settings."""
    managed, direct = "", ""
    for each in dependencies:
        tags = zip(("groupId", "artifactId", "version"), each.split(":"), strict=False)
        fields = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)
        if each.endswith(":bom"):
            managed += f"<dependency>{fields}<type>pom</type><scope>import</scope></dependency>"
        else:
            direct += f"<dependency>{fields}</dependency>"
    pom = (
        "<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>x</artifactId>"
        f"<version>1</version><dependencyManagement><dependencies>{managed}</dependencies>"
        f"</dependencyManagement><dependencies>{direct}</dependencies></project>"
    )

    def download(folder: Path) -> None:
        (folder / "pom.xml").write_text(pom)
        maven = environment.host_program("mvn", _MAVEN)
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        options = ("-q", "-B", "-DoutputDirectory=.", "-Dmdep.prependGroupId=true")
        env = environment.host_env(JDK) | trusting_the_host(environment, folder)
        run_on_host("jars", maven, *options, goal, cwd=folder, env=env)

    what = f"the jars of {', '.join(each.split(':')[1] for each in dependencies)}"
    return sorted(map(str, environment.fetch("jars", pom, what, download).glob("*.jar")))


def trusting_the_host(environment: BuildEnvironment, folder: Path) -> dict[str, str]:
    """Variables for Java to trust the host's authorities, such as a company proxy's. A JDK that
    the distribution didn't package has only a list of its own."""
    pem = host_authorities()
    if not pem or "JAVA_TOOL_OPTIONS" in os.environ:
        return {}
    (folder / "TrustStore.java").write_text(hook_source(__file__, "TrustStore.java"))
    command = ("java", "TrustStore.java", Path(pem).resolve(), "trusted.jks")
    try:
        run_on_host("the host's certificates", *command, cwd=folder, env=environment.host_env(JDK))
    except DownloadError as error:
        # No exercise is to blame for this one.
        raise SetupError(f"Java cannot read the certificates in {pem}. {error}") from error
    (folder / "trusted.jks").chmod(0o644)
    return {"JAVA_TOOL_OPTIONS": f'"-Djavax.net.ssl.trustStore={folder}/trusted.jks"'}


class Gradle:
    """A build script is a program, so even its downloads happen in a sandbox."""

    def __init__(self, exercise: Exercise, environment: BuildEnvironment) -> None:
        prefix = environment.packages(*GRADLE)
        environment.mount(path=(prefix / "bin",))
        self._command = ("gradle", "--no-daemon", "--console=plain", "-q", "-I", "evaluator.gradle")
        self._script = {"evaluator.gradle": INIT_SCRIPT}

        def download(folder: Path) -> None:
            env = trusting_the_host(environment, folder)
            with environment.build_sandbox(folder, exercise.name, network=True) as sandbox:
                sandbox.write({**exercise.support, **self._script})
                must_run(sandbox, *self._command, "-g", folder, "fetchDependencies", env=env)

        builds = {path: text for path, text in exercise.support.items() if "gradle" in path}
        self._cache = environment.fetch(
            "gradle", (builds, self._script), "Gradle's dependencies", download
        )

    def test(self, sandbox: Sandbox) -> Report:
        sandbox.write({**self._script, "hide.gradle": _HIDE_TESTS})
        options = ("-I", "hide.gradle", "-g", sandbox.output_path("gradle"))
        env = {"GRADLE_RO_DEP_CACHE": str(self._cache / "caches")}
        done = sandbox.run(*self._command, *options, "--offline", "test", env=env)
        if re.search(r"Execution failed for task ':compile\w*'", done.output):
            raise CompileError(done.output.partition("\nFAILURE: ")[0])
        results = "build/test-results/test"
        reports = [
            sandbox.read(f"{results}/{name}")
            for name in sandbox.files(results)
            if name[-4:] == ".xml"
        ]
        cases = tuple(case for report in reports for case in from_junit_xml(report))
        return Report(cases, done.output, done.code)
