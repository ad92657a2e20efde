"""Runs a real project's tests, one package after another."""

import re
import secrets
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import basename, dirname, relpath

from evaluator.exercise import Files
from evaluator.languages.go.direct import warm_cache
from evaluator.languages.go.isolation import check_isolation, private_names
from evaluator.languages.go.results import leaves, reported, split_crash, transcript
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.runners.project import matches
from evaluator.runners.project_runner import ProjectRunner, with_unloadable
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import CompileError, Report, TamperedError, hook_source
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import write_files

MODULE_FILES = ("*/go.mod", "*/go.sum", "go.work", "go.work.sum", "vendor/modules.txt")
_LISTING = "package\t{{.Dir}}\t{{.Name}}\t{{len .GoFiles}}\t{{or .TestGoFiles .XTestGoFiles}}"
_DEPENDENCIES = "{{if and (not .Error) (or .Standard .Module.Version)}}{{.ImportPath}}{{end}}"
_TOOL_CALL = re.compile(r'"go",\s*"tool",\s*"(\w+)"')
# A cache of links can be added to. Without the date, Go would clear out what it takes for stale.
_LINK_CACHE = """export GOCACHE={to}
[ -f "$GOCACHE/trim.txt" ] || {{
  mkdir -p "$GOCACHE"; cp -rs {source}/?? "$GOCACHE"; date +%s >"$GOCACHE/trim.txt"; }}"""


@dataclass(frozen=True)
class _Package:
    folder: str
    name: str
    hook: str
    """The import path of its module's copy of the hook."""
    has_source: bool
    has_tests: bool


class GoProjectRunner(ProjectRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        standard = warm_cache(environment)
        environment.mount(env={"GOPROXY": "off", "GOGC": "400"})
        self._modules = self._find_modules()
        manifests = {p: self.text(p) for p in self.files if matches(p, MODULE_FILES)}

        def download(folder: Path) -> None:
            write_files(folder / "project", manifests)
            env = {**environment.host_env(TOOLCHAIN), **TOOLCHAIN.env}
            env["GOMODCACHE"] = str(folder / "modules")
            for module in self._modules:
                command = ("go", "mod", "download", "-modcacherw")
                run_on_host(what, *command, cwd=folder / "project" / module, env=env)

        what = "the project's Go modules"
        if "vendor/modules.txt" not in manifests:
            fetched = environment.fetch("go-project", manifests, what, download)
            environment.mount(env={"GOMODCACHE": str(fetched / "modules")})
        cache = self._build_dependencies(environment, standard, manifests)
        environment.mount(env={"GOCACHE": str(cache)})
        self.setup = _LINK_CACHE.format(to='"$HOME/go-cache"', source=shlex.quote(str(cache)))
        self._tests = self.test_sources("*_test.go")
        self._private = private_names(self.exercise, self._tests)

    def _find_modules(self) -> dict[str, str]:
        """Folder -> import path, of those with tests to run."""
        skipped = ("*/testdata/*", "*/vendor/*", "*/example*/*", "*/_*")
        found = {
            dirname(path) or ".": named[1]
            for path in sorted(self.files)
            if basename(path) == "go.mod" and not matches(path, skipped)
            if (named := re.search(r'(?m)^\s*module\s+"?([^\s"]+)', self.text(path)))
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
        # The hook goes by a name that no solution can guess, so none can call it.
        secret = f"X{secrets.token_hex(8)}"
        packages, listing = self._packages(sandbox, secret)
        chosen = {dirname(path) or "." for path in self.chosen}
        tested = [p for p in packages if p.has_tests and (p.folder in chosen or not chosen)]
        if not tested:
            raise CompileError(listing)
        added = self._hooks(secret, packages, tested, files)
        sandbox.write(added)
        programs, unloadable = {}, {}
        for number, package in enumerate(tested):
            program = sandbox.output_path(f"{number}/{package.name}.test")
            build = ("go", "test", "-C", f"./{package.folder}", "-c", "-vet=off", "-ldflags=-s -w")
            if (done := self.run(sandbox, *build, "-o", program)).code:
                unloadable[package.folder] = done.output.replace(secret, "…")
            else:
                programs[package.folder] = program
        sandbox.run("rm", "-rf", "--", *added, *(f"{module}/{secret}" for module in self._modules))
        reports = [self._run(sandbox, *each, secret) for each in programs.items()]
        cases = tuple(case for report in reports for case in report.cases)
        code = max((report.exit_code for report in reports), default=0)
        return with_unloadable(Report(cases, "".join(r.output for r in reports), code), unloadable)

    def _packages(self, sandbox: Sandbox, secret: str) -> tuple[list[_Package], str]:
        packages, output = [], ""
        for module, path in self._modules.items():
            command = ("go", "list", "-C", f"./{module}", "-e", "-find", "-f", _LISTING, "./...")
            listed = self.run(sandbox, *command).output
            output += listed
            for place, name, count, tests in re.findall(
                r"(?m)^package\t(.*)\t(\w*)\t(\d+)\t(.*)", listed
            ):
                folder = relpath(place, sandbox.folder)
                packages.append(
                    _Package(folder, name, f"{path}/{secret}", count != "0", tests != "[]")
                )
        return packages, output

    def _hooks(
        self, secret: str, packages: list[_Package], tested: list[_Package], files: Files
    ) -> dict[str, str]:
        """Each package of the solution imports the hook, so that it takes the key first."""
        edited = {dirname(path) or "." for path in files}
        added = {f"{m}/{secret}/hook.go": hook_source(__file__, "hook.go") for m in self._modules}
        for each in packages:
            if each.folder in edited and each.has_source:
                added[f"{each.folder}/{secret}.go"] = (
                    f'package {each.name}\nimport _ "{each.hook}"\n'
                )
        for each in tested:
            # The name sorts first, so that its test runs before all others.
            added[f"{each.folder}/0{secret}_test.go"] = (
                f'package {each.name}\nimport ({secret} "{each.hook}"; T{secret} "testing")\n'
                f"func Test{secret}(t *T{secret}.T) {{ {secret}.Start(t) }}\n"
            )
        return added

    def _run(self, sandbox: Sandbox, folder: str, program: str, secret: str) -> Report:
        sources = "\n".join(self.text(p) for p in self.chosen if (dirname(p) or ".") == folder)
        names = re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", sources)
        options = ["-test.v=test2json", "-test.paniconexit0"]
        options += [f"-test.run=^(Test{secret}|{'|'.join(names)})$"] if names else []
        signed = SignedReport(sandbox)
        env = {"EVALUATOR_KEY": signed.key_path, "EVALUATOR_REPORT": signed.path}
        done = self.run(
            sandbox, "sh", "-c", 'cd "./$0" && exec "$@"', folder, program, *options, env=env
        )
        first, _, report = "".join(signed.records()).replace("\0", "\n").partition("\n")
        if first and secret not in first:
            raise TamperedError("It ran tests of its own in place of the real ones.")
        printed, crash = split_crash(done.output, sandbox.folder)
        # Examples write their results to whatever is standard output at the time.
        examples = [case for case in reported(printed) if case.name.startswith("Example")]
        prefix = "" if folder == "." else f"{folder}:"
        found = leaves([*reported(report), *examples], crash)
        cases = tuple(replace(case, name=prefix + case.name) for case in found)
        output = transcript(report) + transcript(printed) + crash
        return Report(cases, output.replace(secret, "…"), done.code)
