"""Runs a real project's tests with its own pytest or Django, and its own settings."""

import re
import shlex
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from posixpath import basename

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.cpp.toolchain import TOOLCHAIN as COMPILER
from evaluator.languages.python import packages
from evaluator.languages.python.hidden_tests import write_plan
from evaluator.languages.python.library import library
from evaluator.languages.python.manifest import member_folders, read_manifest
from evaluator.runners.project import matches
from evaluator.runners.project_runner import OWN_FOLDER, ProjectRunner, with_exit
from evaluator.runners.runner import CompileError, Report, merge, must_run
from evaluator.runners.source_tests import not_required
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

REQUIREMENTS = f"{OWN_FOLDER}/requirements.txt"
SITE = f"{OWN_FOLDER}/site"
TEST_FILES = ("*/test_*.py", "*_test.py", "*_tests.py", "*/tests.py", "test.py")
_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", ".coveragerc")
_OWN_PATH = re.compile(r"(?<![.\w])(?<!dirname\()(?<!path\()__file__(?!\)\.)")
_BUILD = "python setup.py -q build_ext --inplace"
_GUARDS = ("instrumenting", "project_guard", "project_audit")
# The command as its developers type it, and the modules of the harness that run it.
_FRAMEWORKS = {
    "pytest": ("pytest", ("pytest_reporter", "run_project")),
    "django": ("python manage.py test", ("run_django",)),
}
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
    """Options: `python`, such as 3.12; `framework`: pytest, the default, or django; and
    `extensions`, if setup.py has some to compile."""

    def prepare(self, environment: BuildEnvironment) -> None:
        version = self.exercise.options.get("python", packages.HOST_VERSION)
        if not re.fullmatch(r"3\.\d+", version):
            raise BrokenExerciseError(f"Its Python version is {version!r}: write it like 3.12.")
        python = packages.interpreter(environment, version)
        manifests = {path: self.text(path) for path in self.files if path.endswith(_MANIFESTS)}
        pins, own = self.text(REQUIREMENTS) or "pytest==8.4.2", read_manifest(manifests).projects
        site = packages.install(environment, pins, python, own)
        self._builds = "extensions" in self.exercise.options
        if self._builds:
            environment.use(COMPILER)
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
        framework = self.exercise.options.get("framework", "pytest")
        if framework not in _FRAMEWORKS:
            raise BrokenExerciseError(f"Its framework is {framework!r}: write pytest or django.")
        usual, self._modules = _FRAMEWORKS[framework]
        self.command = f"{usual} {shlex.join(self.exercise.project.args)}".rstrip()
        on_pytest = framework == "pytest"
        self._compiled = self._compile_tests(environment, python, site) if on_pytest else None
        code = [path for path in self.files if path.endswith(".py")]
        hidden = [path for path in self.exercise.tests if matches(path, TEST_FILES)]
        settings = "".join(map(self.text, _SETTINGS))
        self._plan = {
            "args": self.exercise.project.args,
            "chosen": self.chosen,
            "hidden": hidden,
            "data": [path for path in hidden if self._is_also_data(path)],
            "fixed": [path for path in code if not self.exercise.may_write(path)],
            "needs_coverage": bool(re.search("fail.under", settings + self.command)),
        }

    def _is_also_data(self, path: str) -> bool:
        """A test may hand a test file to the code, which can then read it in any way."""
        return bool(_OWN_PATH.search(self.text(path))) or basename(path) in self.quoted_names

    def _compile_tests(self, environment: BuildEnvironment, python: Path, site: Path) -> Path:
        wanted = self.chosen or self.exercise.tests
        tests = {path: self.files.get(path, b"") for path in wanted if path.endswith(".py")}
        start = "import sys; sys.path += sys.argv[2:]; import _harness.project_compiler as c; "

        def make(folder: Path) -> None:
            command = (python, "-IS", "-c", f"{start}c.main(sys.argv[1])", folder / "tests")
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write(tests)
                must_run(sandbox, *command, self._harness, site)

        return environment.build_private("pytest-tests", tests, "pytest's cache", make) / "tests"

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        if not self._builds:
            return self._run_framework(sandbox, files)
        built = self.run(sandbox, *_BUILD.split(), env={"SETUPTOOLS_SCM_PRETEND_VERSION": "0.0.0"})
        # setup.py may have run the solution's code, with no guard.
        sandbox.write(self.exercise.tests)
        # It may go on without an extension that doesn't compile, whose tests are then skipped.
        said = built.output if built.code or "error: " in built.output else ""
        failure = with_exit(Report((), said, built.code), _BUILD)
        # Many projects can do without their extensions, and one may need a library that isn't here.
        try:
            return merge([failure, self._run_framework(sandbox, files)])
        except CompileError as error:
            raise CompileError(f"{failure.output}{error}") from None

    def _run_framework(self, sandbox: Sandbox, files: Files) -> Report:
        compiled = self._compiled and self._compiled.read_bytes()
        originals = {path: old for path in files if (old := self.text(path)) != files[path]}
        plan = {**self._plan, "originals": originals, "compiled": compiled}
        signed, plan_path = write_plan(sandbox, plan)
        start = ("python", self._harness / "run_pytest.py", plan_path)
        done = self.run(sandbox, *start, *_GUARDS, *self._modules)
        report = signed.read(done)
        if done.code and not report.cases and (done.code == _USAGE_ERROR or not self._compiled):
            raise CompileError(done.output)
        paths = {case.name.partition("::")[0] for case in report.cases if "::" in case.name}
        sources = set(filter(self.exercise.may_write, paths))
        cases = not_required(report.cases, lambda name: name.partition("::")[0] in sources)
        return with_exit(replace(report, cases=cases), self.command)


def import_roots(paths: Collection[str]) -> list[str]:
    """The folders that an editable install would put on `sys.path`, for each member project."""
    roots = []
    for member in ("", *(f"{folder}/" for folder in member_folders(paths))):
        folders = [f"{member}{name}" for name in ("src", "lib", "python")]
        roots += [
            folder
            for folder in folders
            if f"{folder}/__init__.py" not in paths
            and any(path.startswith(f"{folder}/") and path.endswith(".py") for path in paths)
        ]
        roots.append(member.rstrip("/") or ".")
    return roots
