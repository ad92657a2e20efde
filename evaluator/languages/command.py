"""Any other language: a suite's own shell command, which writes a JUnit XML report."""

from fnmatch import fnmatchcase

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.junit_xml import from_junit_xml
from evaluator.languages.runner import CompileError, Report, Runner
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment


class Command(Runner):
    """Options: `command`, `report` (a pattern), and optionally `build` and `packages`."""

    def prepare(self, environment: BuildEnvironment) -> None:
        from evaluator.languages import LANGUAGES

        options = self.exercise.options
        if not (options.get("command") and options.get("report")):
            raise BrokenExerciseError("Its suite.toml must name a test `command` and its `report`.")
        if packages := options.get("packages", "").split():
            environment.mount(
                path=(environment.packages(*packages, named_by_exercise=True) / "bin",)
            )
        if language := LANGUAGES.get(self.exercise.language):
            environment.use(language.toolchain)

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        options = self.exercise.options
        env = {
            "SOLUTION": next(iter(self.exercise.stub), ""),
            "TEST": options.get("script") or min(self.exercise.tests, default=""),
        }
        if build := options.get("build"):
            built = sandbox.run("sh", "-c", build, env=env)
            if built.code:
                raise CompileError(built.output)
        done = sandbox.run("sh", "-c", options["command"], env=env)
        pattern = options["report"].removeprefix("./")
        # A report that came with the solution, or the exercise, proves nothing.
        given = {*files, *self.fixed_files()}
        reports = [
            path for path in sandbox.files() if fnmatchcase(path, pattern) and path not in given
        ]
        cases = tuple(case for path in reports for case in from_junit_xml(sandbox.read(path)))
        return Report(cases, done.output, done.code)

    def declared(self) -> list[str]:
        return [""]
