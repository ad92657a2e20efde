"""The host's side of a signed report, with the test in the role of the harness."""

import hmac
import json

import pytest

from evaluator.limits import Limits
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import CompileError, TamperedError
from evaluator.sandbox import CommandResult, Sandbox, SandboxSpec
from evaluator.sandbox.unconfined import Unconfined

RECORDS = (["a", "passed", ""], ["b", "failed", "no"], ["c", "passed", ""])


def read(records, change=lambda lines: lines):
    with Sandbox(Unconfined(), SandboxSpec(), Limits()) as sandbox:
        report = SignedReport(sandbox)
        key = sandbox.read(report.key_path)
        signed = [f"{n} {json.dumps(record)}" for n, record in enumerate(records)]
        lines = [f"{hmac.digest(key, s.encode(), 'sha256').hex()} {s}\n" for s in signed]
        sandbox.write({report.path: "".join(change(lines))})
        return [(case.name, case.outcome) for case in report.read(CommandResult(1, "")).cases]


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [*lines, '["d", "passed", ""]\n'],
        lambda lines: [line.replace("failed", "passed") for line in lines],
        lambda lines: [lines[0], lines[2]],
    ],
    ids=["added", "changed", "removed"],
)
def test_a_forged_report_is_tampering(change):
    with pytest.raises(TamperedError):
        read(RECORDS, change)


def test_a_copied_record_counts_once_and_a_cut_one_not_at_all():
    cases = read(RECORDS, lambda lines: [lines[0], *lines[:2], lines[2][:-5]])
    assert cases == [("a", "passed"), ("b", "failed")]


def test_a_test_that_started_and_never_ended_fails():
    records = [["a", "started", ""], ["a", "passed", ""], ["b", "started", ""]]
    assert read(records) == [("a", "passed"), ("b", "failed")]


def test_tampering_outranks_a_compile_error():
    with pytest.raises(CompileError):
        read([["a", "unloadable", "bad"]])
    with pytest.raises(TamperedError, match="how"):
        read([["a", "unloadable", "bad"], ["", "tampered", "how"]])
