"""Maven and Gradle projects."""

import glob
from posixpath import dirname

from evaluator.languages.java.gradle import GRADLE_FILES
from evaluator.languages.java.maven import MAVEN_FILES
from evaluator.runners.project import Project


class _JavaProject(Project):
    language = "java"
    source_patterns = ("*/src/main/java/*.java",)
    test_file_patterns = tuple(
        f"*/src/test/{name}.java" for name in ("*Test", "*Tests", "*TestCase", "*/Test*")
    )
    test_patterns = ("*/src/test/*", "*/src/testFixtures/*", "*/src/it/*")
    # Any folder below src/main/java is a package, whatever its name.
    other_patterns = ("example*/*", "samples/*", "*module-info.java", "*package-info.java")

    @property
    def new_files(self) -> tuple[str, ...]:
        """Only in the project's own packages: a class elsewhere could replace a library's."""
        loose = sorted(path for path in self.source if dirname(path).endswith("main/java"))
        folders = sorted({dirname(path) for path in self.source if path not in loose})
        tops = [f for f in folders if not any(f.startswith(f"{other}/") for other in folders)]
        return (*(f"{f}/*.java" for f in tops), *map(glob.escape, loose), "!*-info.java")


class MavenProject(_JavaProject):
    runner = "maven-project"
    markers = ("pom.xml",)
    build_patterns = MAVEN_FILES


class GradleProject(_JavaProject):
    runner = "gradle-project"
    markers = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
    build_patterns = GRADLE_FILES
