"""Runs a real project's tests, one package after another."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from posixpath import basename, dirname, normpath, relpath

from evaluator.exercise import Files
from evaluator.languages.go import prebuilt
from evaluator.languages.go.dependencies import build_dependencies
from evaluator.languages.go.direct import warm_cache
from evaluator.languages.go.flags import split_flags
from evaluator.languages.go.isolation import check_isolation, private_names
from evaluator.languages.go.modules import fetch_modules, module_path, released_copies
from evaluator.languages.go.programs import TestPrograms, folders_with_examples
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.runners.incremental import IncrementalRunner, Inputs
from evaluator.runners.programs import run_in_turn
from evaluator.runners.project import matches
from evaluator.runners.project_runner import failed_check, with_exit, with_unloadable
from evaluator.runners.runner import AgentEnvironment, CompileError, Report
from evaluator.runners.runtimes import use_runtime
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

MODULE_FILES = ("*/go.mod", "*/go.sum", "go.work", "go.work.sum", "vendor/modules.txt")
_LISTING = (
    "package\t{{.Dir}}\t{{.Name}}\t{{len (or .GoFiles .CgoFiles)}}"
    "\t{{or .TestGoFiles .XTestGoFiles}}"
)
_LISTED = re.compile(r"(?m)^package\t(.*)\t(\w*)\t(\d+)\t(.*)")
_FAILED = re.compile(r"(?m)^FAIL\t(\S+)")
_HEAD = re.compile(r"(?ms)\A.*?^package \w+")
_PARSES_GO = re.compile(r'"go/parser"|"golang.org/x/tools/')


class GoProjectRunner(IncrementalRunner):
    suffix = ".go"

    def prepare(self, environment: BuildEnvironment) -> None:
        self._modules = self._find_modules()
        manifests = {p: self.text(p) for p in self.files if matches(p, MODULE_FILES)}
        wanted = (
            manifests.get(f"{folder}/go.mod".removeprefix("./"), "") for folder in self._modules
        )
        least = re.findall(r"(?m)^go (\d[\d.]*)", "\n".join([*wanted, self.text("go.work")]))
        host_env = use_runtime(environment, TOOLCHAIN, self.exercise.project.runtime, least)
        standard = warm_cache(environment)
        self.command = shlex.join(["go", "test", *self.exercise.project.args, "./..."])
        building, self._options = split_flags(self.exercise.project.args)
        flags = " ".join([TOOLCHAIN.env["GOFLAGS"], *building])
        environment.mount(env={"GOPROXY": "off", "GOGC": "400", "GOFLAGS": flags})
        self._releases: tuple[Path, ...] = ()
        if "vendor/modules.txt" not in manifests:
            fetched = fetch_modules(environment, manifests, self._modules, host_env)
            self._releases = released_copies(fetched, self._modules.values())
        sources = [self.text(path) for path in self.files if path.endswith(".go")]
        self.setup = build_dependencies(environment, standard, manifests, self._modules, sources)
        self._tests = self.test_sources("*_test.go")
        self._private = private_names(self.exercise, self._tests)
        self._examples = folders_with_examples(self._tests)
        self._emptied = {
            path: f"{head[0]}\n"
            for path, text in self._tests.items()
            if basename(path) not in self.quoted_names and (head := _HEAD.match(text))
            if "/testdata/" not in f"/{path}"
        }
        if any(map(_PARSES_GO.search, sources)):
            self._emptied = {}

    def agent_environment(self) -> AgentEnvironment:
        return replace(super().agent_environment(), hidden=self._releases)

    def _find_modules(self) -> dict[str, str]:
        """Folder -> import path, of those with tests to run."""
        skipped = ("*/testdata/*", "*/vendor/*", "*/example*/*", "*/_*")
        found = {
            dirname(path) or ".": name
            for path in sorted(self.files)
            if basename(path) == "go.mod" and not matches(path, skipped)
            if (name := module_path(self.text(path)))
        }
        tests = [path for path in self.files if path.endswith("_test.go")]
        return {
            folder: name
            for folder, name in found.items()
            if folder == "." or any(path.startswith(f"{folder}/") for path in tests)
        }

    def build_products(self, sandbox: Sandbox, folder: Path) -> Mapping[str, Inputs]:
        run, programs = partial(self.run, sandbox), TestPrograms(sandbox, self._examples)
        inputs = prebuilt.program_inputs(run, sandbox.folder, self._modules)
        try:
            tested, _ = self._hook(sandbox, {}, programs, ())
        except CompileError:
            return {}
        ready = self._build_together(sandbox, paths := _program_paths(sandbox, tested))
        sound = (each for each in paths if paths[each] in ready and each in inputs)
        named = {prebuilt.product_name(programs.secret, each): each for each in sound}
        kept = prebuilt.keep(run, folder, {name: paths[each] for name, each in named.items()})
        return {name: inputs[named[name]] for name in kept}

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        check_isolation(sandbox, files, self._tests, self._private)
        if self.prebuilt:
            prebuilt.lend_cache(partial(self.run, sandbox), self.prebuilt.folder)
        programs = TestPrograms(sandbox, self._examples, self.setup)
        tested, complaints = self._hook(sandbox, files, programs, self.chosen)
        runs, unloadable, paths = {}, {}, _program_paths(sandbox, tested)
        lent = self._lend_programs(sandbox, paths)
        missing = {folder: path for folder, path in paths.items() if folder not in lent}
        ready = self._build_together(sandbox, missing) if len(missing) > 1 else ()
        for folder, path in paths.items():
            if folder in lent:
                runs[path] = partial(self._run, lent[folder], folder, path)
                continue
            build = ("go", "test", "-C", f"./{folder}", "-c", "-ldflags=-s -w", "-o", path)
            if path not in ready and (vetted := self.run(sandbox, *build)).code:
                if (built := self.run(sandbox, *build, "-vet=off")).code:
                    unloadable[folder] = programs.without_hook(built.output)
                    continue
                # A newer vet may find fault with the reference too, so the tests still run.
                complaints[f"go vet {folder}"] = vetted.output
            runs[path] = partial(self._run, programs, folder, path)
        programs.remove_hook()
        sandbox.write(self._emptied)
        report = with_unloadable(run_in_turn(sandbox, runs), unloadable)
        failed = (
            failed_check(name, programs.without_hook(why)) for name, why in complaints.items()
        )
        return replace(report, cases=(*report.cases, *failed))

    def _lend_programs(self, sandbox: Sandbox, paths: Mapping[str, str]) -> dict[str, TestPrograms]:
        """Puts prebuilt programs in their places, and gives what runs each, by its folder."""
        lent = {}
        for name, program in self.reusable(sandbox).items():
            secret, folder = prebuilt.parse_name(name)
            if folder in paths and not sandbox.run("install", "-D", program, paths[folder]).code:
                lent[folder] = TestPrograms(sandbox, self._examples, self.setup, secret)
        return lent

    def _build_together(self, sandbox: Sandbox, paths: Mapping[str, str]) -> list[str]:
        """Gives the programs that were built. The go command takes our script for their starter,
        and so builds and vets the packages side by side."""
        places = {folder: normpath(f"{sandbox.folder}/{folder}") for folder in paths}
        cases = (f"{shlex.quote(places[f])}) to={shlex.quote(to)};;" for f, to in paths.items())
        keep = f'case "$PWD" in {" ".join(cases)} esac\nmkdir -p "${{to%/*}}" && mv "$1" "$to"\n'
        sandbox.write({(script := sandbox.output_path("keep.sh")): keep})
        modules = defaultdict[str, list[str]](list)
        for folder, place in places.items():
            around = (each for each in self._modules if f"{folder}/".startswith(f"{each}/"))
            modules[max(around, key=len, default=".")].append(place)
        for module, packages in modules.items():
            self.run(sandbox, "go", "test", "-C", f"./{module}", f"-exec=sh '{script}'", *packages)
        return sandbox.run("ls", "-d", *paths.values()).output.splitlines()

    def _run(self, programs: TestPrograms, folder: str, path: str) -> Report:
        report = programs.run(folder, path, self._chosen_tests(folder), self._options)
        return with_exit(report, f"go test {folder}")

    def _hook(
        self, sandbox: Sandbox, files: Files, programs: TestPrograms, test_files: Iterable[str]
    ) -> tuple[dict[str, str], dict[str, str]]:
        """Gives the packages whose tests are to run, and the complaints about those with none."""
        chosen = {dirname(path) or "." for path in test_files}
        changed = {dirname(path) or "." for path in files}
        every, complaints, output = dict[str, str](), dict[str, str](), ""
        for module, path in self._modules.items():
            command = ("go", "list", "-C", f"./{module}", "-e", "-find", "-f", _LISTING, "./...")
            output += (listed := self.run(sandbox, *command).output)
            tested, edited, untested = {}, {}, []
            for place, name, sources, tests in _LISTED.findall(listed):
                folder = relpath(place, sandbox.folder)
                if tests == "[]":
                    untested.append(place)
                elif folder in chosen or not chosen:
                    tested[folder] = name
                if sources != "0" and folder in changed:
                    edited[folder] = name
            programs.add_hook(module, path, tested, edited)
            every |= tested
            if untested and not chosen:
                # This only compiles and vets them.
                done = self.run(sandbox, "go", "test", "-C", f"./{module}", *untested)
                said = re.sub(r"(?m)^\?.*\n", "", done.output)
                complaints |= dict.fromkeys(_FAILED.findall(said) if done.code else (), said)
        if not every:
            raise CompileError(output)
        return every, complaints

    def _chosen_tests(self, folder: str) -> list[str]:
        sources = "\n".join(self.text(p) for p in self.chosen if (dirname(p) or ".") == folder)
        return re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", sources)


def _program_paths(sandbox: Sandbox, tested: Mapping[str, str]) -> dict[str, str]:
    return {
        folder: sandbox.output_path(f"{number}/{name}.test")
        for number, (folder, name) in enumerate(tested.items())
    }
