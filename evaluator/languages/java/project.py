"""Maven and Gradle projects, in Java or Kotlin."""

import glob
from posixpath import dirname, splitext

from evaluator.languages.java.gradle import GRADLE_FILES
from evaluator.languages.java.maven import MAVEN_FILES
from evaluator.runners.project import Project


class _JavaProject(Project):
    source_patterns = ("*/src/main/java/*.java", "*/src/main/java/*.kt", "*/src/main/kotlin/*.kt")
    test_file_patterns = tuple(
        f"*/src/test/{name}.{suffix}"
        for suffix in ("java", "kt")
        for name in ("*Test", "*Tests", "*TestCase", "*/Test*")
    )
    test_patterns = ("*/src/test/*", "*/src/testFixtures/*", "*/src/it/*")
    # Any folder below src/main/java is a package, whatever its name.
    other_patterns = ("example*/*", "samples/*", "*module-info.java", "*package-info.java")

    @property
    def language(self) -> str:
        kotlin = sum(len(data) for path, data in self.source.items() if path.endswith(".kt"))
        return "kotlin" if 2 * kotlin > sum(map(len, self.source.values())) else "java"

    @property
    def new_files(self) -> tuple[str, ...]:
        """Only in the project's own packages: a class elsewhere could replace a library's."""
        loose = sorted(
            path for path in self.source if dirname(path).endswith(("main/java", "main/kotlin"))
        )
        folders = sorted({dirname(path) for path in self.source if path not in loose})
        tops = [f for f in folders if not any(f.startswith(f"{other}/") for other in folders)]
        suffixes = sorted({splitext(path)[1] for path in self.source})
        patterns = (f"{folder}/*{suffix}" for folder in tops for suffix in suffixes)
        return (*patterns, *map(glob.escape, loose), "!*-info.java")


class MavenProject(_JavaProject):
    runner = "maven-project"
    markers = ("pom.xml",)
    build_patterns = MAVEN_FILES


class GradleProject(_JavaProject):
    runner = "gradle-project"
    markers = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
    build_patterns = GRADLE_FILES
