"""Builds and runs Rust's test programs, with our harness in place of the built-in one."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import Report, compile_solution, hook_source, must_run
from evaluator.runners.traces import PLACE
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case, CaseOutcome

RUSTC = ("rustc", "-Cdebuginfo=0", "-Cembed-bitcode=no", "-Cstrip=debuginfo")


def build_harness(environment: BuildEnvironment) -> str:
    """The flag that makes `rustc --test` use it."""
    source = hook_source(__file__, "harness.rs")

    def build(folder: Path) -> None:
        with environment.build_sandbox(folder) as sandbox:
            sandbox.write({"harness.rs": source})
            options = ("--edition=2021", "--crate-type=lib", "-O", "--out-dir", folder)
            must_run(sandbox, *RUSTC, *options, "harness.rs", env={"RUSTC_BOOTSTRAP": "1"})

    folder = environment.build("rust-harness", source, "Rust's test harness", build)
    return f"--extern=test={folder}/libharness.rlib"


def compile_tests(
    sandbox: Sandbox, path: str, source: str, *options: str, env: Mapping[str, str] | None = None
) -> None:
    """Compiles `source` as the file `path`, which it leaves absent. The real file has a name that
    can't be guessed, so that no macro of the solution can include it."""
    real = f"./{PurePosixPath(path).with_name(f'{secrets.token_hex(8)}.rs')}"
    sandbox.write({real: source})
    shown = f"--remap-path-prefix={real}={path}"
    compile_solution(sandbox, *RUSTC, "--test", *options, shown, real, env=env)
    sandbox.run("rm", "-f", real)


def run_tests(
    sandbox: Sandbox, command: Sequence[str], prefix: str, sources: Mapping[str, str]
) -> Report:
    """The results come from the harness's report; its output only explains failures. The first of
    the `sources` is the program's own."""
    signed = SignedReport(sandbox)
    done = sandbox.run(*command, env={"CARGO_MANIFEST_DIR": sandbox.folder, **signed.variables})
    if sandbox.read(signed.key_path) is not None and not done.code:
        # It has `harness = false`, so its exit code is its result.
        return Report((Case(prefix.rstrip(":"), CaseOutcome.PASSED),), done.output)
    output = re.sub(r"(?m)^note: run with `RUST_BACKTRACE.*\n", "", done.output)
    pieces = re.split(r"(?m)^test (\S+) \.\.\.\n", output)
    printed = {
        name: re.sub(r"\ntest \S+ (passed|failed)\n$", "", text).strip("\n")[-4000:]
        for name, text in zip(pieces[1::2], pieces[2::2], strict=True)
    }
    cases = []
    for case in signed.read_with_crash(CommandResult(done.code, "")).cases:
        message = ""
        if case.outcome is not CaseOutcome.PASSED:
            message = f"{printed.get(case.name, '')}\n{case.message}".strip("\n")
            message += _place_of_test(case.name, message, sources)
        cases.append(replace(case, name=prefix + case.name, message=message))
    brief = re.sub(r"(?m)^test (\S+) \.\.\.\n\n(?=test \1 )", "", output)
    return Report(tuple(cases), brief, done.code, sources)


def _place_of_test(name: str, message: str, sources: Mapping[str, str]) -> str:
    """For a failure that names no line of the tests, as a panic in the solution doesn't."""
    for file, line in PLACE.findall(message):
        texts = (text for path, text in sources.items() if f"/{file}".endswith(f"/{path}"))
        if any("".join(text.split("\n")[int(line) - 1 : int(line)]).strip() for text in texts):
            return ""
    path, source = next(iter(sources.items()))
    *modules, function = map(re.escape, name.split("::"))
    at = 0
    for pattern in (*(rf"\bmod {module}\b" for module in modules), rf"\bfn {function}\("):
        if not (found := re.compile(pattern).search(source, at)):
            return ""
        at = found.start()
    number = source.count("\n", 0, at) + 1
    return f"\n  in the test at {path}:{number}"


def test_functions(source: str) -> Iterator[str]:
    source = re.sub(r"(?ms)^( *)#\[cfg\(feature[^\n]*\s*mod .*?^\1\}", "", source)
    source = re.sub(r"(?m)^(\s*#\[.*?\]) +(?=fn )", "\\1\n", source)
    for attributes, name in re.findall(r"(?m)((?:^\s*(?:#\[|///).*\n)+)\s*fn (\w+)", source):
        if "#[test]" in attributes and "#[cfg(" not in attributes:
            yield name
