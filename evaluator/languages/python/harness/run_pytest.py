"""Runs inside the sandbox: run_pytest.py REPORT PROTECTED_MODULES TEST_FILE..."""

import gc
import json
import os
import site
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

# pytest's own objects live to the end: searching them for garbage takes a fifth of a run.
gc.disable()
import pytest  # noqa: E402


class LibrariesFirst:
    """Keeps a file that a solution added, say `unittest.py`, from standing in for the real one."""

    def __init__(self, protected: list[str]) -> None:
        self.protected, self.libraries = protected, list(sys.path)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, self.libraries) if name in self.protected else None


class Reporter:
    def __init__(self, report: str, test_files: list[str]) -> None:
        self.report = Path(report).open("a", buffering=1)  # noqa: SIM115
        self.test_files = {Path(name).resolve() for name in test_files}
        self.results: dict[str, tuple[str, str]] = {}

    def write(self, name: str, outcome: str, message: str) -> None:
        print(json.dumps([name, outcome, message[:20_000]]), file=self.report)

    def pytest_sessionstart(self) -> None:
        gc.freeze()
        gc.enable()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.write(report.nodeid, "unloadable", report.longreprtext)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # `from solution import *` also imports the solution's own tests.
        items[:] = [item for item in items if Path(item.reportinfo()[0]) in self.test_files]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # One test has several reports: set-up, subtests, the call, tear-down. The worst counts.
        before = self.results.get(report.nodeid, ("", ""))[0]
        if before != "failed" and not report.passed:
            self.results[report.nodeid] = (report.outcome, report.longreprtext)
        elif not before and report.when == "call":
            self.results[report.nodeid] = ("passed", "")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self.results:
            self.write(nodeid, *self.results.pop(nodeid))


def main(report: str, protected: str, *test_files: str) -> int:
    site.setquit()
    site.setcopyright()
    site.sethelper()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.meta_path.insert(sys.meta_path.index(PathFinder), LibrariesFirst(protected.split()))
    sys.path.append(str(Path.cwd()))
    unused = ("cacheprovider", "doctest", "junitxml", "pastebin", "faulthandler", "stepwise")
    options = ["-q", "-s", "--tb=short", "--rootdir=.", *(f"-pno:{name}" for name in unused)]
    return pytest.main([*options, *test_files], plugins=[Reporter(report, list(test_files))])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
