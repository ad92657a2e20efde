"""Runs the tests with pytest. The host has rewritten their assertions already."""

import io
import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

from .failures import describe
from .patches import Patches
from .pytest_reporter import Reporter
from .session import Session

_UNUSED = ("cacheprovider", "doctest", "junitxml", "pastebin", "faulthandler", "stepwise")


class ExerciseReporter(Reporter):
    def __init__(self, session: Session) -> None:
        super().__init__(session.record)
        self.hidden = session
        self.framework = Patches(session.of_the_tests)

    def pytest_load_initial_conftests(self) -> None:
        self.framework.watch_packages("pytest", "_pytest", "pluggy")
        self.hidden.patches.watch(pytest)
        self.hidden.begin("pytest")
        sys.path.append(self.hidden.folder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self) -> None:
        # pytest keeps this stream for its own dots and totals. The report says more.
        self.stdout, sys.stdout = sys.stdout, io.StringIO()

    def pytest_sessionstart(self) -> None:
        sys.stdout = self.stdout

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        print(describe(excinfo.value, self.hidden.folder), file=sys.stderr)
        return True

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: object) -> None:
        if isinstance(report, pytest.CollectReport) and call.excinfo:
            error = call.excinfo.value
            if isinstance(error, pytest.Collector.CollectError):
                error = error.__cause__ or error
            self.hidden.record(report.nodeid, "unloadable", describe(error, self.hidden.folder))

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self.hidden.watch_tests()
        self.hidden.check(self.framework)
        files = {f"{self.hidden.folder}/{path}" for path in self.hidden.plan["tests"]}
        # `from solution import *` also imports the solution's own tests.
        items[:] = [
            item
            for item in items
            if str(item.reportinfo()[0]) in files
            and getattr(item, "module", None) in self.hidden.modules
        ]

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self.hidden.check()
            self.hidden.check(self.framework)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        error = call.excinfo.value if call.excinfo else None
        if report.failed and error and not isinstance(error, pytest.FixtureLookupError):
            report.longrepr = describe(error, self.hidden.folder)
        return report


def main(plan: dict[str, Any]) -> int:
    session = Session(plan)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-q", "-s", "--tb=no", "--assert=plain", "--rootdir=."]
    options += [f"-pno:{name}" for name in _UNUSED]
    try:
        return pytest.main([*options, *session.plan["tests"]], plugins=[ExerciseReporter(session)])
    except SystemExit as error:
        print(describe(error, session.folder))
        raise
