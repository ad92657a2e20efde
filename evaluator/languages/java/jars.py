"""Fetches the jars that a plain build.gradle names, without Gradle."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from evaluator.errors import SetupError
from evaluator.languages.java.toolchain import JDK
from evaluator.runners.runner import hook_source
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import DownloadError, host_authorities

_MAVEN = ("maven=3.9",)
DEFAULT_BUILD = b"""plugins { id "java" }

repositories { mavenCentral() }

dependencies {
    testImplementation platform("org.junit:junit-bom:5.10.0")
    testImplementation "org.junit.jupiter:junit-jupiter"
    testImplementation "org.assertj:assertj-core:3.25.1"
}

test { useJUnitPlatform() }
"""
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
        # Java ignores HOME, and a container's user may have no other folder to write in.
        given = (os.environ | env).get("JAVA_TOOL_OPTIONS", "")
        env["JAVA_TOOL_OPTIONS"] = f'"-Duser.home={Path.home()}" {given}'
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
