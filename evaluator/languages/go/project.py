"""Go modules."""

from datetime import datetime

from evaluator.languages.go.project_runner import MODULE_FILES, GoProjectRunner
from evaluator.runners.project import Pins, Project
from evaluator.toolchains import BuildEnvironment


class GoProject(Project):
    language = "go"
    runner = "go-project"
    runner_class = GoProjectRunner
    markers = ("go.mod", "go.work")
    source_patterns = ("*.go",)
    test_file_patterns = ("*_test.go",)
    test_patterns = ("*/testdata/*",)
    build_patterns = MODULE_FILES
    other_patterns = ("*/vendor/*", "*/example/*", "*/examples/*", "*/_*", "*/.*")

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        """go.mod names exact versions, and go.sum their content."""
        return Pins()


PROJECTS = (GoProject,)
