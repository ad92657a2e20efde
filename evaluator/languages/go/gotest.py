"""Go, with `go test`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from evaluator.exercise import Files
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.languages.runner import CompileError, Report, Runner, hook_source, must_run
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.verdict import Case, CaseOutcome

# A package that is not listed here still works; it is compiled again for each test run.
_WARM = """bufio bytes cmp container/heap container/list container/ring context crypto/rand
encoding/binary encoding/csv encoding/hex encoding/json errors flag fmt hash/fnv html io io/ioutil
log maps math math/big math/bits math/cmplx math/rand os path/filepath reflect regexp runtime slices
sort strconv strings sync sync/atomic testing testing/iotest testing/quick text/tabwriter
text/template time unicode unicode/utf8"""
_OUTCOMES = {"PASS": CaseOutcome.PASSED, "FAIL": CaseOutcome.FAILED, "SKIP": CaseOutcome.SKIPPED}
_HOOK = "TestEvaluatorHook"
_PACKAGE = re.compile(r"^package (\w+?)(?:_test)?\b", re.MULTILINE)


class GoTest(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)

        def warm(folder: Path) -> None:
            imports = "".join(f'import _ "{name}"\n' for name in _WARM.split())
            hook = hook_source(__file__, "hook.go").replace("package harness", "package warm")
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write({"go.mod": "module warm\n", "warm.go": f"package warm\n{imports}"})
                sandbox.write({"warm_test.go": hook})
                must_run(sandbox, "go", "test", env={"GOCACHE": str(folder)})

        cache = environment.build(
            "go-cache", (_WARM, hook_source(__file__, "hook.go")), "Go's standard library", warm
        )
        environment.mount(env={"GOCACHE": str(cache), "GOPROXY": "off", "GOGC": "400"})
        self._module = self.support_text("go.mod", "module exercise\n\ngo 1.21\n")
        if re.search(r"^require\b", self._module, re.MULTILINE):
            self._fetch_modules(environment)
        self._packages = {
            str(PurePosixPath(path).parent): found[1]
            for path, source in self.test_sources("*_test.go").items()
            if (found := _PACKAGE.search(source))
        }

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
        # The name sorts first, so that the hook's test runs before all others.
        hooks = {
            f"{folder}/0evaluator_test.go": hook_source(__file__, "hook.go").replace(
                "harness", name, 1
            )
            for folder, name in self._packages.items()
        }
        return {"go.mod": self._module, **super().fixed_files(), **hooks}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        cases: list[Case] = []
        output, code = "", 0
        for number, folder in enumerate(self._packages or ["."]):
            report = sandbox.output_path(f"report{number}")
            done = _go_test(sandbox, folder, report)
            reported = sandbox.text(report)
            if not reported and re.search(r"\[(build|setup) failed\]", done.output):
                raise CompileError(done.output)
            # Examples write their results to whatever is standard output at the time.
            examples = [c for c in _cases(done.output) if c.name.startswith("Example")]
            prefix = "" if folder == "." else f"{folder}:"
            found = (
                *_with_panic(_leaves(list(_cases(reported))), done.output, sandbox.folder),
                *examples,
            )
            cases += [Case(prefix + c.name, c.outcome, c.message) for c in found if c.name != _HOOK]
            output, code = output + done.output.replace("\x16", ""), code or done.code
        return Report(tuple(cases), output, code)

    def declared(self) -> list[str]:
        return [
            name
            for source in self.test_sources("*_test.go").values()
            if not re.search(r"^//go:build [^!\n]*$", source, re.MULTILINE)
            for name in re.findall(r"^func (Test\w*)\(\w+ \*testing\.T\)", source, re.MULTILINE)
        ]


def _go_test(sandbox: Sandbox, folder: str, report: str) -> CommandResult:
    """Go's index of packages saves a tenth of a second, but what it lacks can't be added to a
    read-only cache, and Go blames the code for that. So a failure counts only without the index."""
    build = ("go", "test", "-ldflags=-s -w", "-timeout=0", f"./{folder}", "-count=1", "-v")
    command = (*build, "-args", "-test.v=test2json", f"-evaluator.report={report}")
    done = sandbox.run(*command)
    if done.code and sandbox.read(report) is None:
        return sandbox.run(*command, env={"GODEBUG": "goindex=0"})
    return done


def _cases(report: str) -> Iterator[Case]:
    """Reads the format that `go tool test2json` reads: ^V marks the framework's own lines."""
    logs: defaultdict[str, list[str]] = defaultdict(list)
    current = ""
    for line in report.split("\n"):
        if found := re.fullmatch(r"\x16\s*--- (PASS|FAIL|SKIP): (.*) \([\d.]+s\)", line):
            message = "" if found[1] == "PASS" else "\n".join(logs[found[2]])
            yield Case(found[2], _OUTCOMES[found[1]], re.sub("[\x0e\x0f\x1b]", "", message))
        elif found := re.fullmatch(r"\x16=== \w+ +(.*)", line):
            current = found[1]
        else:
            logs[current].append(line.strip())


def _with_panic(cases: list[Case], output: str, folder: str) -> list[Case]:
    """A panic ends the process, so it is the last test's, but it is not in the report."""
    panic = re.search(r"(?m)^panic: .*?(?= \[recovered|$)", output)
    if not panic or not cases or cases[-1].outcome is not CaseOutcome.FAILED:
        return cases
    frames = re.findall(rf"(?m)^\t{re.escape(folder)}/(\S+:\d+)", output[panic.end() :])
    lines = (cases[-1].message.strip(), panic[0], *(f"  at {frame}" for frame in frames[:5]))
    return [*cases[:-1], replace(cases[-1], message="\n".join(filter(None, lines)))]


def _leaves(cases: list[Case]) -> list[Case]:
    """A test with subtests counts as its subtests. Its own failure falls on the last of them."""
    leaves: list[Case] = []
    parents = {case.name[:i] for case in cases for i, c in enumerate(case.name) if c == "/"}
    for case in cases:
        if case.name not in parents:
            leaves.append(case)
        elif case.outcome is not CaseOutcome.PASSED:
            below = [i for i, leaf in enumerate(leaves) if leaf.name.startswith(f"{case.name}/")]
            if below and all(leaves[i].outcome is CaseOutcome.PASSED for i in below):
                leaves[below[-1]] = Case(leaves[below[-1]].name, case.outcome, case.message)
    # Subtests that passed prove nothing if their parent never finished.
    unfinished = parents - {case.name for case in cases}
    return [
        leaf
        for leaf in leaves
        if leaf.outcome is not CaseOutcome.PASSED or leaf.name.partition("/")[0] not in unfinished
    ]
