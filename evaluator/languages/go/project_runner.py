"""Runs a real project's tests, one package after another."""

import re
import shlex
from pathlib import Path
from posixpath import basename, dirname, relpath

from evaluator.exercise import Files
from evaluator.languages.go.direct import warm_cache
from evaluator.languages.go.isolation import check_isolation, private_names
from evaluator.languages.go.modules import fetch_modules, module_path
from evaluator.languages.go.programs import TestPrograms
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.runners.project import matches
from evaluator.runners.project_runner import ProjectRunner, with_unloadable
from evaluator.runners.runner import CompileError, Report, merge
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

MODULE_FILES = ("*/go.mod", "*/go.sum", "go.work", "go.work.sum", "vendor/modules.txt")
_LISTING = "package\t{{.Dir}}\t{{.Name}}\t{{len .GoFiles}}\t{{or .TestGoFiles .XTestGoFiles}}"
_LISTED = re.compile(r"(?m)^package\t(.*)\t(\w*)\t(\d+)\t(.*)")
_DEPENDENCIES = "{{if and (not .Error) (or .Standard .Module.Version)}}{{.ImportPath}}{{end}}"
_TOOL_CALL = re.compile(r'"go",\s*"tool",\s*"(\w+)"')
# A cache of links can be added to. Without the date, Go would clear out what it takes for stale.
_LINK_CACHE = """export GOCACHE={to}
[ -f "$GOCACHE/trim.txt" ] || {{
  mkdir -p "$GOCACHE"; cp -rs {source}/?? "$GOCACHE"; date +%s >"$GOCACHE/trim.txt"; }}"""


class GoProjectRunner(ProjectRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        standard = warm_cache(environment)
        environment.mount(env={"GOPROXY": "off", "GOGC": "400"})
        self._modules = self._find_modules()
        manifests = {p: self.text(p) for p in self.files if matches(p, MODULE_FILES)}
        if "vendor/modules.txt" not in manifests:
            fetch_modules(environment, manifests, self._modules)
        cache = self._build_dependencies(environment, standard, manifests)
        environment.mount(env={"GOCACHE": str(cache)})
        self.setup = _LINK_CACHE.format(to='"$HOME/go-cache"', source=shlex.quote(str(cache)))
        self._tests = self.test_sources("*_test.go")
        self._private = private_names(self.exercise, self._tests)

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

    def _build_dependencies(
        self, environment: BuildEnvironment, standard: Path, manifests: Files
    ) -> Path:
        """None of the project's own code, which would show one task the answer to another."""
        sources = [self.text(path) for path in self.files if path.endswith(".go")]
        # Go compiles most of its tools when they are first called, which would be in every run.
        tools = sorted({name for text in sources for name in _TOOL_CALL.findall(text)})
        blocks = (b for text in sources for b in re.findall(r"(?m)^import (?:\([^)]*|.*)", text))
        named = {name for block in blocks for name in re.findall(r'"(\w[\w./~-]*)"', block)}
        imports = sorted(
            name for name in named if not name.startswith(tuple(self._modules.values()))
        )

        def build(folder: Path) -> None:
            links = _LINK_CACHE.format(
                to=shlex.quote(str(folder)), source=shlex.quote(str(standard))
            )
            script = f'{links}\ncd "./$0" && go build $(go list -e -f \'{_DEPENDENCIES}\' "$@")'
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write(manifests)
                for module in self._modules:
                    sandbox.run("sh", "-c", script, module, "testing", *imports)
                for tool in tools:
                    sandbox.run("go", "tool", "-n", tool, env={"GOCACHE": str(folder)})

        key = (manifests, imports, tools)
        return environment.build("go-built", key, "the project's Go modules", build)

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        check_isolation(sandbox, files, self._tests, self._private)
        programs = TestPrograms(sandbox, self.shell_setup)
        paths, unloadable = {}, {}
        for number, (folder, name) in enumerate(self._hook(sandbox, files, programs).items()):
            path = sandbox.output_path(f"{number}/{name}.test")
            build = ("go", "test", "-C", f"./{folder}", "-c", "-vet=off", "-ldflags=-s -w")
            if (done := self.run(sandbox, *build, "-o", path)).code:
                unloadable[folder] = programs.without_hook(done.output)
            else:
                paths[folder] = path
        programs.remove_hook()
        reports = (programs.run(f, path, self._chosen_tests(f)) for f, path in paths.items())
        return with_unloadable(merge(reports), unloadable)

    def _hook(self, sandbox: Sandbox, files: Files, programs: TestPrograms) -> dict[str, str]:
        """Gives the packages whose tests are to run."""
        chosen = {dirname(path) or "." for path in self.chosen}
        changed = {dirname(path) or "." for path in files}
        every, output = dict[str, str](), ""
        for module, path in self._modules.items():
            command = ("go", "list", "-C", f"./{module}", "-e", "-find", "-f", _LISTING, "./...")
            output += (listed := self.run(sandbox, *command).output)
            tested, edited = {}, {}
            for place, name, sources, tests in _LISTED.findall(listed):
                folder = relpath(place, sandbox.folder)
                if tests != "[]" and (folder in chosen or not chosen):
                    tested[folder] = name
                if sources != "0" and folder in changed:
                    edited[folder] = name
            programs.add_hook(module, path, tested, edited)
            every |= tested
        if not every:
            raise CompileError(output)
        return every

    def _chosen_tests(self, folder: str) -> list[str]:
        sources = "\n".join(self.text(p) for p in self.chosen if (dirname(p) or ".") == folder)
        return re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", sources)
