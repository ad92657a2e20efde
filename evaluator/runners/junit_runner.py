"""Runs a project whose test command writes JUnit XML. A subclass only names the commands."""

import shlex
from pathlib import Path

from evaluator.exercise import Files
from evaluator.runners.junit_xml import read_reports
from evaluator.runners.project import matches
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import CompileError, Report
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, Toolchain

_SET_UP = """find . -type f >"$TMPDIR/given"
sh -ec "$0" || exit
tar -cf "$PACKAGES/work.tar" --anchored --no-wildcards -X "$TMPDIR/given" .
tar -cf "$PACKAGES/home.tar" -C "$HOME" ."""
_UNPACK = """
export PACKAGES={0}
export PATH="$PACKAGES/bin:$PATH"
if [ ! -e "$HOME/.set-up" ]; then
  tar -xf "$PACKAGES/work.tar" --skip-old-files
  tar -xf "$PACKAGES/home.tar" --skip-old-files -C "$HOME"
  : >"$HOME/.set-up"
fi
"""


class JUnitXmlRunner(ProjectRunner):
    """Each command is run by `sh` in the project's folder."""

    toolchain: Toolchain | None = None
    fetch = ""
    """Run once, with the network. What it leaves in the folder, $HOME and $PACKAGES is kept."""
    manifests: tuple[str, ...] = ("*",)
    """Patterns of the read-only files that `fetch` needs."""
    build = ""
    """If it fails, the verdict is a compile error."""
    command: str
    """Its arguments are the suite's `args` and the chosen test files, if any."""
    report: str
    """A pattern of the files that it writes."""

    def prepare(self, environment: BuildEnvironment) -> None:
        if self.toolchain:
            environment.use(self.toolchain)
        if self.fetch:
            self.setup += _UNPACK.format(shlex.quote(str(self._fetched(environment))))

    def _fetched(self, environment: BuildEnvironment) -> Path:
        """It has the network, so it gets neither the tests nor the solution."""
        support = self.exercise.support
        files = {path: support[path] for path in support if matches(path, self.manifests)}
        command, what = (
            ("sh", "-c", f"{self.setup}\n{_SET_UP}", self.fetch),
            "what `setup` asks for",
        )

        def make(folder: Path) -> None:
            env = {"PACKAGES": str(folder)}
            environment.fetch_in_sandbox(folder, what, *command, files=files, env=env)

        return environment.fetch("setup", (command, files, environment.fingerprint), what, make)

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        env = {
            "SOLUTION": next(iter(self.exercise.stub), ""),
            "TEST": self.exercise.options.get("script") or min(self.exercise.tests, default=""),
        }
        sandbox.write(self.rewritten(files))
        given = {*files, *self.files}
        if self.fetch:
            self.run(sandbox, "true")
            given.update(sandbox.files())
        if self.build and (built := self.run(sandbox, "sh", "-c", self.build, env=env)).code:
            raise CompileError(built.output)
        words = (*self.exercise.project.args, *self.chosen)
        done = self.run(sandbox, "sh", "-c", self.command, "sh", *words, env=env)
        cases = read_reports(sandbox, self.report.removeprefix("./"), given)
        return Report(cases, done.output, done.code)
