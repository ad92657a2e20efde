"""Any other language: a suite's own shell command, which writes a JUnit XML report."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from evaluator.errors import BrokenExerciseError, InputError
from evaluator.exercise import Files
from evaluator.languages.registry import LANGUAGES, detect_project
from evaluator.runners.junit_runner import JUnitXmlRunner
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import CompileError, Report
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

# The newest packages. Unlike the present time, this date keeps the cache's key.
_ANY_DATE = datetime(2100, 1, 1, tzinfo=UTC)


class Command(JUnitXmlRunner):
    """Options: the keys of `[test]`, and `project`, the runner that a mined task had before."""

    def prepare(self, environment: BuildEnvironment) -> None:
        options = self.exercise.options
        if not (options.get("command") and options.get("report")):
            raise BrokenExerciseError("Its suite.toml must name a test `command` and its `report`.")
        self.command, self.report = options["command"], options["report"]
        self.fetch, self.build = options.get("setup", ""), options.get("build", "")
        if packages := options.get("packages", "").split():
            environment.mount(
                path=(environment.packages(*packages, named_by_exercise=True) / "bin",)
            )
        if language := LANGUAGES.get(self.exercise.language):
            environment.use(language.toolchain)
        self._project, self._lacking = None, ""
        asked = options.get("project_packages")
        if asked == "true" or (not asked and language and not packages):
            try:
                self._project = self._with_packages(environment)
                self.setup = f"{self._project.setup}\n"
            except (BrokenExerciseError, InputError) as error:
                if asked or "project" in options:
                    raise BrokenExerciseError(str(error)) from error
                # The command may well do without them.
                self._lacking = f"\n{error}" if isinstance(error, BrokenExerciseError) else ""
        super().prepare(environment)

    def _with_packages(self, environment: BuildEnvironment) -> ProjectRunner:
        exercise = self.exercise
        if not (name := exercise.options.get("project")):
            project = detect_project(self.files)
            name, pins = project.runner, project.pin(environment, _ANY_DATE)
            support = {**exercise.support, **pins.support}
            exercise = replace(
                exercise, support=support, options={**pins.options, **exercise.options}
            )
        for language in LANGUAGES.values():
            if (runner := language.runners.get(name)) and issubclass(runner, ProjectRunner):
                return runner(exercise, environment)
        raise BrokenExerciseError(f"No runner of projects is called {name!r}.")

    def fixed_files(self) -> Mapping[str, str | bytes]:
        return self._project.fixed_files() if self._project else super().fixed_files()

    def rewritten(self, files: Files) -> Files:
        return self._project.rewritten(files) if self._project else {}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        try:
            report = self.run_tests(sandbox, files)
        except CompileError as error:
            raise CompileError(f"{error}{self._lacking}") from None
        return replace(report, output=report.output + (self._lacking if report.exit_code else ""))
