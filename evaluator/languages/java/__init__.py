"""Java."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.java.gradle import GradleRunner
from evaluator.languages.java.jars import DEFAULT_BUILD
from evaluator.languages.java.junit import JUnit
from evaluator.languages.java.maven import MavenRunner
from evaluator.languages.java.project import GradleProject, MavenProject
from evaluator.languages.java.toolchain import JDK
from evaluator.languages.language import Language
from evaluator.runners.grammar import Grammar

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="java",
    syntax=Syntax.read(_FOLDER),
    grammar=Grammar.read(_FOLDER),
    runners={"junit": JUnit, "maven-project": MavenRunner, "gradle-project": GradleRunner},
    runner="junit",
    suffixes=(".java",),
    toolchain=JDK,
    test_files=("src/test/*",),
    build_files=("build.gradle", "build.gradle.kts", "settings.gradle"),
    new_files=(
        "src/main/java/*.java",
        *(f"!src/main/java/org/{name}/*" for name in ("junit", "assertj", "opentest4j")),
        "!*module-info.java",
    ),
    projects=(MavenProject, GradleProject),
    default_build_files={"build.gradle": DEFAULT_BUILD},
    build_outputs=("build/*", "target/*", "*.class"),
)
