"""Records what pytest says of each test, in an exercise or a project."""

from collections.abc import Callable

import pytest


class Reporter:
    def __init__(self, record: Callable[[str, str, str], None]) -> None:
        self.record = record
        self.results: dict[str, tuple[str, str]] = {}

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.record(nodeid, "started", "")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # One test has several reports: set-up, subtests, the call, tear-down. The worst counts.
        before = self.results.get(report.nodeid, ("", ""))[0]
        if before != "failed" and not report.passed:
            why = report.longrepr
            message = why[2] if isinstance(why, tuple) else report.longreprtext
            if report.skipped and hasattr(report, "wasxfail"):
                message = "Marked as an expected failure."
            if hasattr(report, "context"):
                message = f"In the subtest {report.head_line}: {message}"
            self.results[report.nodeid] = (report.outcome, message[-20_000:])
        elif not before and report.when == "call":
            self.results[report.nodeid] = ("passed", "")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self.results:
            self.record(nodeid, *self.results.pop(nodeid))
