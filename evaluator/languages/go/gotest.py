"""Go, with the `testing` package. All test programs are built, then their sources removed."""

import re
from functools import partial
from pathlib import PurePosixPath

from evaluator.exercise import Files
from evaluator.languages.go.direct import HOOK, DirectBuild, warm_cache
from evaluator.languages.go.isolation import check_isolation, private_names
from evaluator.languages.go.modules import fetch_modules, module_path
from evaluator.languages.go.programs import TestPrograms, folders_with_examples, starters
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.runners.programs import run_in_turn
from evaluator.runners.runner import (
    CompileError,
    Report,
    Runner,
    compile_solution,
)
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_PACKAGE = re.compile(r"^package (\w+?)(?:_test)?\b", re.MULTILINE)


class GoTest(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        cache = warm_cache(environment)
        environment.mount(env={"GOCACHE": str(cache), "GOPROXY": "off", "GOGC": "400"})
        self._module = self.support_text("go.mod", "module exercise\n\ngo 1.21\n")
        if re.search(r"^require\b", self._module, re.MULTILINE):
            manifests = {"go.mod": self._module, "go.sum": self.support_text("go.sum")}
            fetch_modules(environment, manifests, ["."], environment.host_env(TOOLCHAIN))
        self._tests = _compiled(self.test_sources("*_test.go"))
        self._packages = _packages(self._tests)
        self._private = private_names(self.exercise, self._tests)
        self._direct = None
        self._examples = folders_with_examples(self._tests)
        if list(self._packages) == ["."] and not self._examples:
            starter = starters(self._packages, "EvaluatorHook", HOOK)
            files = {**self.exercise.stub, **self.fixed_files(), **starter}
            self._direct = DirectBuild(environment, cache, files)

    def fixed_files(self) -> dict[str, str | bytes]:
        return {"go.mod": self._module, **super().fixed_files()}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        check_isolation(sandbox, files, self._tests, self._private)
        programs, folders = TestPrograms(sandbox, self._examples), self._packages or ["."]
        paths = {folder: sandbox.output_path(f"{n}.test") for n, folder in enumerate(folders)}
        sandbox.write(starter := starters(self._packages, programs.secret, HOOK))
        if not (
            self._direct
            and files.keys() == self.exercise.stub.keys()
            and self._direct.build(sandbox, files, f"Test{programs.secret}", paths["."])
        ):
            self._build(sandbox, files, programs, paths)
        programs.remove_hook(*self._tests, *starter)
        runs = {paths[each]: partial(programs.run, each, paths[each]) for each in self._packages}
        return run_in_turn(sandbox, runs)

    def _build(self, sandbox: Sandbox, files: Files, programs: TestPrograms, paths: Files) -> None:
        edited = _packages(_compiled(files))
        others = {f: name for f, name in edited.items() if [f] != list(self._packages)}
        programs.add_hook(".", module_path(self._module), self._packages, others)
        for folder, path in paths.items():
            # Go's index of packages saves a tenth of a second, but what it lacks can't be added
            # to a read-only cache, and Go blames the code for that.
            command = ("go", "test", "-c", "-ldflags=-s -w", "-o", path, f"./{folder}")
            if sandbox.run(*command).code:
                try:
                    compile_solution(sandbox, *command, env={"GODEBUG": "goindex=0"})
                except CompileError as error:
                    raise CompileError(programs.without_hook(str(error))) from None

    def declared(self) -> list[str]:
        return [
            name
            for source in self.test_sources("*_test.go").values()
            if not re.search(r"^//go:build [^!\n]*$", source, re.MULTILINE)
            for name in re.findall(r"^func (Test\w*)\(\w+ \*testing\.T\)", source, re.MULTILINE)
        ]


def _compiled(files: Files) -> dict[str, str]:
    return {
        path: source
        for path, source in files.items()
        if path.endswith(".go") and "testdata" not in PurePosixPath(path).parts
    }


def _packages(sources: Files) -> dict[str, str]:
    """Folder -> the name of its package."""
    return {
        str(PurePosixPath(path).parent): found[1]
        for path, source in sources.items()
        if (found := _PACKAGE.search(re.sub(r"(?s)/\*.*?\*/", "", source)))
        and not source.startswith("//go:build ignore")
    }
