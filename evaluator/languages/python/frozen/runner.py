"""Runs the files that hold a task's listed tests, with the project's own framework."""

import shlex
from dataclasses import replace
from pathlib import Path

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.python.frozen.environment import Installed, install
from evaluator.languages.python.frozen.recipes import RECIPES, Recipe
from evaluator.languages.python.hidden_tests import write_plan
from evaluator.languages.python.library import library
from evaluator.languages.python.manifest import read_manifest
from evaluator.languages.python.project import PythonProject
from evaluator.languages.python.project_runner import SITE
from evaluator.languages.python.toolchain import TOOLCHAIN
from evaluator.runners.project import matches
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import CompileError, Report, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.host import write_files
from evaluator.verdict import CaseOutcome

_OLDEST_GUARDED = (3, 9)
_GUARDED = ("instrumenting", "project_guard", "project_audit", "run_frozen", "frozen_guard")
_COMPILED = ("*.c", "*.h", "*.pyx", "*.pxd", "*.templ", "*/setup_package.py")
_KEEP_PRODUCTS = """{}
find . ! -type d >"$HOME/given" && {} && rm -rf build &&
tar -cf "$0" --anchored --no-wildcards -X "$HOME/given" ."""
_FINISHED = "finished"
_SETUP = """export VIRTUAL_ENV="$HOME/venv" CONDA_PREFIX={prefix} TOOLS={tools}
export PATH="$VIRTUAL_ENV/bin":{own}/{own_site}/bin:{site}/bin:"$CONDA_PREFIX/bin:$PATH"
unset NO_COLOR
if [ ! -d "$VIRTUAL_ENV" ]; then
  "$CONDA_PREFIX/bin/python" -m venv --without-pip --system-site-packages "$VIRTUAL_ENV"
  printf '%s\\n' {add_site} {own}/{own_site} "$PWD/"{root} >"$VIRTUAL_ENV/{library}/project.pth"
  cp -R --no-preserve=mode {own}/work/. .
fi
"""


class FrozenProject(ProjectRunner):
    """Options: `environment`, `repository` and `version`, and the files to run as `chosen`."""

    def prepare(self, environment: BuildEnvironment) -> None:
        options = self.exercise.options
        self.recipe = RECIPES.get(options["repository"], Recipe()).at(options["version"])
        self._version = self.recipe.version.format(options["version"] or "0")
        code = [path for path in self.files if path.endswith(".py")]
        environment.use(TOOLCHAIN)
        self._harness = library(environment, "pytest-project")
        self._installed = installed = install(environment, options["environment"], self.recipe)
        root = "src" if any(path.startswith("src/") for path in code) else "."
        self._hide_releases(environment, installed, root)
        self.setup = _SETUP.format(
            prefix=shlex.quote(str(installed.prefix)),
            site=shlex.quote(str(installed.site)),
            tools=shlex.quote(str(installed.tools)),
            own=shlex.quote(str(self._as_if_installed(environment))),
            own_site=SITE,
            add_site=shlex.quote(f"import site; site.addsitedir({str(installed.site)!r})"),
            root=root,
            library=installed.library,
        )
        if self.recipe.build:
            built = shlex.quote(str(self._built(environment)))
            self.setup += f"tar -xf {built}/products.tar --skip-old-files\n"
        self.setup += self.recipe.setup
        self._plan = {
            "framework": self.recipe.framework,
            "chosen": self.chosen,
            "hidden": [path for path in self.chosen if path.endswith(".py")],
            "fixed": [path for path in code if not self.exercise.may_write(path)],
        }

    def _hide_releases(
        self, environment: BuildEnvironment, installed: Installed, root: str
    ) -> None:
        """A package may depend on the project, whose later release holds the answer."""
        folders = (path.removeprefix(f"{root}/").partition("/") for path in self.files)
        own = {top for top, _, rest in folders if rest == "__init__.py"}
        sites = (installed.site, installed.prefix / installed.library)
        copies = (site / top for site in sites for top in sorted(own))
        environment.mount(hidden=tuple(filter(Path.is_dir, copies)))

    def _as_if_installed(self, environment: BuildEnvironment) -> Path:
        """What an editable install writes: its metadata, and in `work` what joins the project."""
        project = PythonProject(self.files)
        manifest = read_manifest({path: self.text(path) for path in project.build_files})
        manifest = replace(
            manifest,
            name=manifest.name or self.exercise.options["repository"].partition("/")[2],
            version=manifest.version if manifest.version[:1].isdigit() else self._version,
            version_file=self.recipe.version_file or manifest.version_file,
        )
        files = {
            path if path.startswith(SITE) else f"work/{path}": text
            for path, text in project.installed(manifest).items()
        }

        def make(folder: Path) -> None:
            (folder / "work").mkdir()
            write_files(folder, files)
            for script in folder.glob(f"{SITE}/bin/*"):
                script.chmod(0o755)

        return environment.build("python-metadata", files, "the project's metadata", make)

    def _built(self, environment: BuildEnvironment) -> Path:
        """Tasks whose extensions have the same sources share them."""

        def make(folder: Path) -> None:
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write(self.files)
                script = _KEEP_PRODUCTS.format(self.setup, self._build)
                must_run(sandbox, "sh", "-c", script, folder / "products.tar")

        sources = {path: self.files[path] for path in self.files if matches(path, _COMPILED)}
        return environment.build("extensions", (sources, self._build), "C extensions", make)

    @property
    def _build(self) -> str:
        version = shlex.quote(self._version)
        return f"(export SETUPTOOLS_SCM_PRETEND_VERSION={version}\n{self.recipe.build})"

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        if self.recipe.build and any(
            matches(path, _COMPILED) and text != self.text(path) for path, text in files.items()
        ):
            if (built := self.run(sandbox, "sh", "-c", self._build)).code:
                raise CompileError(built.output)
            sandbox.write(self.exercise.tests)  # The build has run the solution's code, unguarded.
        originals = {path: old for path in files if (old := self.text(path)) != files[path]}
        signed, plan = write_plan(sandbox, {**self._plan, "originals": originals})
        start: tuple[str | Path, ...] = (self._harness / "_harness/run_frozen.py", plan)
        if self._installed.python >= _OLDEST_GUARDED:
            start = (self._harness / "run_pytest.py", plan, *_GUARDED)
        report = signed.read(done := self.run(sandbox, "python", *start))
        cases = tuple(case for case in report.cases if case.name != _FINISHED)
        if not signed.was_started():
            raise BrokenExerciseError(f"Its tests could not be started. {done.output}")
        if not cases:
            raise CompileError(done.output)
        if len(cases) == len(report.cases):
            # The official parsers read a summary, which a process that dies never prints.
            cases = tuple(case for case in cases if case.outcome is not CaseOutcome.PASSED)
        return replace(report, cases=cases)
