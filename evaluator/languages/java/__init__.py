"""Java."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.java.junit import JUnit
from evaluator.languages.java.toolchain import JDK
from evaluator.languages.language import Language

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="java",
    syntax=Syntax.read(_FOLDER),
    runners={"junit": JUnit},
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
)
