"""Any other language: a suite's own shell command, which writes a JUnit XML report."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from evaluator.errors import BrokenExerciseError, InputError
from evaluator.exercise import Files
from evaluator.languages.projects import detect, kinds
from evaluator.runners.junit_xml import from_junit_xml
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import AgentEnvironment, CompileError, Report, Runner
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

# The newest packages. Unlike the present time, this date keeps the cache's key.
_ANY_DATE = datetime(2100, 1, 1, tzinfo=UTC)
_SET_UP = """find . -type f >"$TMPDIR/given"
sh -ec "$0" || exit
tar -cf "$PACKAGES/work.tar" --anchored --no-wildcards -X "$TMPDIR/given" .
tar -cf "$PACKAGES/home.tar" -C "$HOME" ."""
_UNPACK = """export PACKAGES={0}
export PATH="$PACKAGES/bin:$PATH"
if [ ! -e "$HOME/.set-up" ]; then
  tar -xf "$PACKAGES/work.tar" --skip-old-files
  tar -xf "$PACKAGES/home.tar" --skip-old-files -C "$HOME"
  : >"$HOME/.set-up"
fi
"""


class Command(Runner):
    """Options: the keys of `[test]`, and `project`, the runner that a mined task had before."""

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
        self._project, self._lacking = None, ""
        asked = options.get("project_packages")
        if asked == "true" or (not asked and language and not packages):
            try:
                self._project = self._with_packages(environment)
            except (BrokenExerciseError, InputError) as error:
                if asked or "project" in options:
                    raise BrokenExerciseError(str(error)) from error
                # The command may well do without them.
                self._lacking = f"\n{error}" if isinstance(error, BrokenExerciseError) else ""
        self._setup = f"{self._project.shell_setup}\n" if self._project else ""
        if options.get("setup"):
            self._setup += _UNPACK.format(shlex.quote(str(self._set_up(environment))))

    def _with_packages(self, environment: BuildEnvironment) -> ProjectRunner:
        exercise = self.exercise
        for kind in kinds():
            if kind.runner == exercise.options.get("project"):
                return kind.runner_class(exercise, environment)
        stub = {path: text.encode(errors="replace") for path, text in exercise.stub.items()}
        project = detect({**stub, **exercise.support, **exercise.tests})
        pins = project.pin(environment, _ANY_DATE)
        pinned = replace(
            exercise,
            support={**exercise.support, **pins.support},
            options={**pins.options, **exercise.options},
        )
        return project.runner_class(pinned, environment)

    def _set_up(self, environment: BuildEnvironment) -> Path:
        """It has the network, so it gets neither the tests nor the solution."""
        script, support = self.exercise.options["setup"], dict(self.exercise.support)
        command, what = ("sh", "-c", self._setup + _SET_UP, script), "what `setup` asks for"

        def make(folder: Path) -> None:
            env = {"PACKAGES": str(folder)}
            environment.fetch_in_sandbox(folder, what, *command, files=support, env=env)

        return environment.fetch("setup", (command, support, environment.fingerprint), what, make)

    def fixed_files(self) -> Mapping[str, str | bytes]:
        return self._project.fixed_files() if self._project else super().fixed_files()

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        options = self.exercise.options
        env = {
            "SOLUTION": next(iter(self.exercise.stub), ""),
            "TEST": options.get("script") or min(self.exercise.tests, default=""),
        }
        # A report that came with the solution, the exercise or the set-up proves nothing.
        given = {*files, *self.fixed_files()}
        if self._project:
            sandbox.write(self._project.rewritten(files))
        if options.get("setup"):
            sandbox.run("sh", "-c", self._setup)
            given.update(sandbox.files())
        if build := options.get("build"):
            built = sandbox.run("sh", "-c", self._setup + build, env=env)
            if built.code:
                raise CompileError(built.output + self._lacking)
        done = sandbox.run("sh", "-c", self._setup + options["command"], env=env)
        pattern = options["report"].removeprefix("./")
        reports = [
            path for path in sandbox.files() if fnmatchcase(path, pattern) and path not in given
        ]
        cases = tuple(case for path in reports for case in from_junit_xml(sandbox.read(path)))
        return Report(cases, done.output + (self._lacking if done.code else ""), done.code)

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment(setup=self._setup)

    def declared(self) -> list[str]:
        return [""]
