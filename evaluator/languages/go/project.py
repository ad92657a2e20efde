"""Go modules."""

from evaluator.languages.go.project_runner import MODULE_FILES
from evaluator.runners.project import Project


class GoProject(Project):
    language = "go"
    runner = "go-project"
    markers = ("go.mod", "go.work")
    source_patterns = ("*.go",)
    test_file_patterns = ("*_test.go",)
    test_patterns = ("*/testdata/*",)
    build_patterns = MODULE_FILES
    other_patterns = ("*/vendor/*", "*/example/*", "*/examples/*", "*/_*", "*/.*")
