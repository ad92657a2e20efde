"""Go, with the `testing` package. All test programs are built, then their sources removed."""

import re
import secrets
from dataclasses import replace
from pathlib import Path, PurePosixPath

from evaluator.exercise import Files
from evaluator.languages.go.direct import HOOK, DirectBuild, warm_cache
from evaluator.languages.go.isolation import check_isolation, private_names
from evaluator.languages.go.results import leaves, reported, split_crash, transcript
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import (
    CompileError,
    Report,
    Runner,
    TamperedError,
    compile_solution,
    hook_source,
    merge,
)
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, run_on_host

_PACKAGE = re.compile(r"^package (\w+?)(?:_test)?\b", re.MULTILINE)
# The name sorts first, so that its test runs before all others.
_STARTER = "0evaluator_test.go"
_OPTIONS = ("-test.v=test2json", "-test.paniconexit0")


class GoTest(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        cache = warm_cache(environment)
        environment.mount(env={"GOCACHE": str(cache), "GOPROXY": "off", "GOGC": "400"})
        self._module = self.support_text("go.mod", "module exercise\n\ngo 1.21\n")
        if re.search(r"^require\b", self._module, re.MULTILINE):
            self._fetch_modules(environment)
        self._tests = _compiled(self.test_sources("*_test.go"))
        self._packages = _packages(self._tests)
        self._private = private_names(self.exercise, self._tests)
        self._direct = None
        if list(self._packages) == ["."]:
            files = {**self.exercise.stub, **self.fixed_files(), **self._starters("EvaluatorHook")}
            self._direct = DirectBuild(environment, cache, files)

    def _fetch_modules(self, environment: BuildEnvironment) -> None:
        files = {"go.mod": self._module, "go.sum": self.support_text("go.sum")}

        def download(folder: Path) -> None:
            for name, text in files.items():
                (folder / name).write_text(text)
            env = {
                **environment.host_env(TOOLCHAIN),
                **TOOLCHAIN.env,
                "GOMODCACHE": str(folder / "modules"),
            }
            command = ("go", "mod", "download", "-modcacherw")
            run_on_host("Go modules", *command, cwd=folder, env=env)

        folder = environment.fetch("go-modules", files, "Go modules", download)
        environment.mount(env={"GOMODCACHE": str(folder / "modules")})

    def fixed_files(self) -> dict[str, str | bytes]:
        return {"go.mod": self._module, **super().fixed_files()}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        check_isolation(sandbox, files, self._tests, self._private)
        # The hook goes by a name that no solution can guess, so none can call it.
        secret = f"X{secrets.token_hex(8)}"
        folders = self._packages or ["."]
        programs = {folder: sandbox.output_path(f"{n}.test") for n, folder in enumerate(folders)}
        sandbox.write(self._starters(secret))
        if not (
            self._direct
            and files.keys() == self.exercise.stub.keys()
            and self._direct.build(sandbox, files, f"Test{secret}", programs["."])
        ):
            self._build(sandbox, files, secret, programs)
        sandbox.run("rm", "-rf", "--", *self._tests, *self._starters(secret), secret)
        return merge(self._run(sandbox, *e, secret) for e in programs.items() if self._packages)

    def _starters(self, name: str, hook: str = HOOK) -> dict[str, str]:
        imports = f'import ({name} "{hook}"; T{name} "testing")'
        test = f"func Test{name}(t *T{name}.T) {{ {name}.Start(t) }}"
        return {
            f"{folder}/{_STARTER}": f"package {package}\n{imports}\n{test}\n"
            for folder, package in self._packages.items()
        }

    def _build(self, sandbox: Sandbox, files: Files, secret: str, programs: dict[str, str]) -> None:
        module = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', self._module)
        hook = f"{module[1] if module else ''}/{secret}"
        importers = {
            f"{folder}/{secret}.go": f'package {package}\nimport _ "{hook}"\n'
            for folder, package in _packages(_compiled(files)).items()
            if [folder] != list(self._packages)
        }
        sandbox.write({f"{secret}/hook.go": hook_source(__file__, "hook.go"), **importers})
        sandbox.write(self._starters(secret, hook))
        for folder, program in programs.items():
            # Go's index of packages saves a tenth of a second, but what it lacks can't be added
            # to a read-only cache, and Go blames the code for that.
            command = ("go", "test", "-c", "-ldflags=-s -w", "-o", program, f"./{folder}")
            done = sandbox.run(*command)
            if done.code:
                try:
                    compile_solution(sandbox, *command, env={"GODEBUG": "goindex=0"})
                except CompileError as error:
                    raise CompileError(_without_hook(str(error), secret)) from None
        sandbox.run("rm", "-f", "--", *importers)

    def _run(self, sandbox: Sandbox, folder: str, program: str, secret: str) -> Report:
        signed = SignedReport(sandbox, f"{PurePosixPath(program).stem}.report")
        env = {"EVALUATOR_KEY": signed.key_path, "EVALUATOR_REPORT": signed.path}
        done = sandbox.run(
            "sh", "-c", 'cd "./$0" && exec "$@"', folder, program, *_OPTIONS, env=env
        )
        first, _, report = "".join(signed.records()).replace("\0", "\n").partition("\n")
        if first and secret not in first:
            raise TamperedError("It ran tests of its own in place of the real ones.")
        printed, crash = split_crash(done.output, sandbox.folder)
        # Examples write their results to whatever is standard output at the time.
        examples = [case for case in reported(printed) if case.name.startswith("Example")]
        found = leaves([*reported(report), *examples], crash)
        prefix = "" if folder == "." else f"{folder}:"
        cases = tuple(replace(case, name=prefix + case.name) for case in found)
        output = _without_hook(transcript(report) + transcript(printed) + crash, secret)
        return Report(cases, output, done.code)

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


def _without_hook(output: str, secret: str) -> str:
    """Go may name the hook's file as the one whose package differs from the solution's."""
    return output.replace(_STARTER, "the tests").replace(secret, "…")
