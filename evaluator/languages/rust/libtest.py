"""Runs the programs of Rust's built-in test harness, and reads their logs."""

import re
from collections.abc import Iterator

from evaluator.languages.runner import Report
from evaluator.sandbox import Sandbox
from evaluator.verdict import Case, CaseOutcome

RUSTC = ("rustc", "-Cdebuginfo=0", "-Cembed-bitcode=no", "-Cstrip=debuginfo")
_OUTCOMES = {"ok": CaseOutcome.PASSED, "failed": CaseOutcome.FAILED, "ignored": CaseOutcome.SKIPPED}


def run_tests(sandbox: Sandbox, program: str, prefix: str) -> Report:
    """The results come from the harness's log file; its output only explains failures."""
    log = f"{program}.log"
    options = ("--include-ignored", "--test-threads=1", "--nocapture", f"--logfile={log}")
    done = sandbox.run(program, *options, env={"CARGO_MANIFEST_DIR": sandbox.folder})
    output = re.sub(
        r"(?m)^(warning: `--logfile`|note: run with `RUST_BACKTRACE).*\n", "", done.output
    )
    pieces = re.split(
        r"(?m)^test (\S+)(?: - should panic)? \.\.\. ", output.split("\nfailures:\n")[0]
    )
    printed = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    cases = []
    for word, reason, name in re.findall(
        r"(?ms)^(ok|failed|ignored)(?:: (.*?))? (\S+)$", sandbox.text(log)
    ):
        shown = printed.get(name, "").strip().removesuffix("FAILED")
        message = "" if word == "ok" else f"{shown[-4000:]}{reason}"
        cases.append(Case(prefix + name, _OUTCOMES[word], message))
    return Report(tuple(cases), output, done.code)


def test_functions(source: str) -> Iterator[str]:
    source = re.sub(r"(?ms)^( *)#\[cfg\(feature[^\n]*\s*mod .*?^\1\}", "", source)
    for attributes, name in re.findall(r"(?m)((?:^\s*(?:#\[|///).*\n)+)\s*fn (\w+)", source):
        if "#[test]" in attributes and "#[cfg(" not in attributes:
            yield name
