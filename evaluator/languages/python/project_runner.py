"""Runs a real project's tests with its own pytest and its own settings."""

import re
import shlex
from collections.abc import Collection
from pathlib import Path

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.python import packages
from evaluator.languages.python.hidden_tests import write_plan
from evaluator.languages.python.library import library
from evaluator.runners.project_runner import OWN_FOLDER, ProjectRunner
from evaluator.runners.runner import CompileError, Report, hook_source, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

REQUIREMENTS = f"{OWN_FOLDER}/requirements.txt"
SITE = f"{OWN_FOLDER}/site"
_USAGE_ERROR = 4
"""Also pytest's exit code when a conftest.py can't be imported."""

# A virtual environment, so that a child process finds the same packages whatever its variables.
_SETUP = """export VIRTUAL_ENV="$HOME/venv"
export PATH="$VIRTUAL_ENV/bin:$PWD/{own}/bin":{site}/bin:"$PATH"
if [ ! -d "$VIRTUAL_ENV" ]; then
  mkdir -p "$VIRTUAL_ENV/bin" "$VIRTUAL_ENV/{lib}"
  for name in python python3; do ln -s {python} "$VIRTUAL_ENV/bin/$name"; done
  printf 'home = %s\\ninclude-system-site-packages = false\\n' {home} >"$VIRTUAL_ENV/pyvenv.cfg"
  {{ printf '%s\\n' {add_site}; for root in {roots}; do printf '%s\\n' "$PWD/$root"; done
  }} >"$VIRTUAL_ENV/{lib}/project.pth"
fi"""


class PytestProject(ProjectRunner):
    """Options: `python`, such as 3.12."""

    def prepare(self, environment: BuildEnvironment) -> None:
        version = self.exercise.options.get("python", packages.HOST_VERSION)
        if not re.fullmatch(r"3\.\d+", version):
            raise BrokenExerciseError(f"Its Python version is {version!r}: write it like 3.12.")
        python = packages.interpreter(environment, version)
        site = packages.install(environment, self.text(REQUIREMENTS) or "pytest==8.4.2", python)
        self._harness = library(environment, "pytest-project")
        self.setup = _SETUP.format(
            own=SITE,
            lib=f"lib/python{version}/site-packages",
            site=shlex.quote(str(site)),
            python=shlex.quote(str(python)),
            home=shlex.quote(str(python.parent)),
            add_site=shlex.quote(f"import site; site.addsitedir({str(site)!r})"),
            roots=shlex.join((*import_roots(self.files), SITE)),
        )
        wanted = self.chosen or self.exercise.tests
        tests = {path: self.files.get(path, b"") for path in wanted if path.endswith(".py")}
        script = hook_source(__file__, "rewrite_tests.py")

        def rewrite(folder: Path) -> None:
            command = (python, "-IS", "-c", f"import sys; sys.path.append({str(site)!r})\n{script}")
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write(tests)
                must_run(sandbox, *command, folder / "tests")

        built = environment.build_private(
            "pytest-tests", (tests, script), "pytest's cache", rewrite
        )
        self._compiled = built / "tests"

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        tests = self.chosen or list(self.exercise.tests)
        signed, plan = write_plan(
            sandbox, {"tests": tests, "compiled": self._compiled.read_bytes()}
        )
        start = self._harness / "run_pytest.py"
        done = self.run(sandbox, "python", start, plan, "pytest_reporter", "run_project")
        report = signed.read(done)
        if done.code == _USAGE_ERROR and not report.cases:
            raise CompileError(done.output)
        return report


def import_roots(paths: Collection[str]) -> list[str]:
    """The folders that an editable install would put on `sys.path`, for each member project."""
    members = {
        "",
        *(p.removesuffix("pyproject.toml") for p in paths if p.endswith("/pyproject.toml")),
    }
    roots = []
    for member in sorted(m for m in members if not re.search(r"(^|/)(examples?|tests?|docs?)/", m)):
        folders = [f"{member}{name}" for name in ("src", "lib", "python")]
        roots += [
            folder
            for folder in folders
            if f"{folder}/__init__.py" not in paths
            and any(path.startswith(f"{folder}/") and path.endswith(".py") for path in paths)
        ]
        roots.append(member.rstrip("/") or ".")
    return roots
