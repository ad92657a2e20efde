"""Says why a test program ended in the middle of a test."""

import json
from dataclasses import replace

from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import Report
from evaluator.sandbox import CommandResult
from evaluator.verdict import Case, CaseOutcome

_LAST_WORDS = 600


def read_with_crash(signed: SignedReport, done: CommandResult, heap_full: str = "") -> Report:
    """For a harness that runs one test at a time and records its start. The test that was running
    gets the end of the output. It fails, unless the program ended as if all were well."""
    report, records = signed.read(done, heap_full), signed.records()
    name, state, _ = json.loads(records[-1], strict=False) if records else ("", "", "")
    if state != "started":
        return report
    words = done.output.strip()[-_LAST_WORDS:]
    if not done.code:
        return replace(report, cases=(*report.cases, Case(name, CaseOutcome.MISSING, words)))
    *before, last = report.cases
    return replace(
        report, cases=(*before, replace(last, message=f"{last.message}\n{words}".rstrip()))
    )
