"""Runs a real project's tests, with its own Python, pytest and settings."""

from __future__ import annotations

import _imp
import gc
import hashlib
import marshal
import sys
import unittest
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import pytest
from _pytest.assertion import rewrite

from .patches import Patches
from .project_audit import Audit
from .project_guard import ProjectGuard
from .pytest_reporter import Reporter

_PYTHON_FILES = ["test_*.py", "*_test.py"]
_TRACEBACKS = 30
"""Later failures give only their error. pytest parses a source file for each frame that it shows,
so a solution that fails hundreds of tests would take many times as long as the reference."""


class ProjectReporter(Reporter):
    def __init__(self, guard: ProjectGuard) -> None:
        super().__init__(guard.record)
        self.guard, self.audit, self.framework = guard, Audit(guard), Patches(guard.of_the_tests)
        self.chosen = {Path.cwd() / path for path in guard.plan["chosen"]}
        self.unloadable: dict[str, str] = {}
        self.function = ("", "")
        self.failures = 0

    def pytest_load_initial_conftests(self) -> None:
        self.framework.watch_packages("pytest", "_pytest", "pluggy")
        self.guard.patches.watch(pytest)
        self.guard.watch_assertions(("json", "math"))
        gc.enable()

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        # Whatever the project's settings say, every test runs, in one order, in this process.
        options = vars(config.option)
        options.update(maxfail=0, numprocesses=0, dist="no", randomly_reorganize=False)
        if not isinstance(options.get("randomly_seed", 0), int):
            options.update(randomly_seed=0)
        # pytest-benchmark would otherwise repeat each of its tests for a second.
        options.update(benchmark_disable=True)
        if config.getini("python_files") == _PYTHON_FILES:
            # What a project that runs `unittest` may call its files.
            for pattern in ("test.py", "tests.py", "*_tests.py"):
                config.addinivalue_line("python_files", pattern)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        wanted = collection_path in self.chosen or collection_path.name == "__init__.py"
        return None if not self.chosen or wanted or collection_path.is_dir() else True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.unloadable[report.nodeid] = report.longreprtext[-20_000:]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.audit.check()
        self.guard.check(self.framework)
        for name, message in self.unloadable.items():
            self.record(name, "failed" if session.items else "unloadable", message)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        self.function = (str(item.path), getattr(item, "originalname", ""))
        self.guard.begin_test(item.nodeid)
        self.audit.begin_test()
        if self.failures >= _TRACEBACKS:
            item.config.option.tbstyle = "no"
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        yield
        self.audit.check()
        self.guard.check()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.failures += report.failed
        if report.skipped and hasattr(report, "context"):
            # The test's other subtests still count.
            self.guard.accuse("It skipped a part of a test.", report.nodeid)
        elif report.passed and hasattr(report, "wasxfail"):
            self.results.setdefault(report.nodeid, ("skipped", "Marked as an expected failure."))
        else:
            super().pytest_runtest_logreport(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self.results.setdefault(nodeid, ("skipped", ""))[0] == "passed":
            self.guard.confirm_pass(*self.function)
        super().pytest_runtest_logfinish(nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.audit.check()
        self.guard.check(self.framework)
        for test in (_unequal, _raises_nothing):
            with suppress(Exception):  # Some plugins can't do with a test that was not collected.
                item = pytest.Function.from_parent(session, name="test", callobj=test)
                call = pytest.CallInfo.from_call(item.runtest, "call")
                if pytest.TestReport.from_item_and_call(item, call).passed:
                    self.guard.accuse("It made a test pass that must fail.", test.__name__)


class NoCoverage:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config
    ) -> Generator[None, None, None]:
        early_config.known_args_namespace.cov_source = []
        yield


def _unequal() -> None:
    unittest.TestCase().assertEqual(1, 2)


def _raises_nothing() -> None:
    with pytest.raises(ValueError):
        pass


def use_compiled(guard: ProjectGuard) -> None:
    """pytest's own cache goes by a file's time and path, which differ in each sandbox."""
    afresh = getattr(rewrite, "_rewrite_test", None)
    compiled = marshal.loads(guard.plan.pop("compiled"))

    def cached(path: Path, config: pytest.Config) -> tuple[object, CodeType]:
        if not (found := compiled.get(hashlib.sha256(path.read_bytes()).digest())):
            return afresh(path, config)  # type: ignore[misc, no-any-return]
        code = marshal.loads(found)
        _imp._fix_co_filename(code, str(path))  # type: ignore[attr-defined]
        guard.loaded(code)
        return path.stat(), code

    vars(rewrite)["_rewrite_test"] = cached


def main(plan: dict[str, Any]) -> int:
    guard = ProjectGuard(plan)
    use_compiled(guard)
    sys.argv[:] = ["pytest"]
    del sys.path[0]
    options = ["-q", "--tb=short", "--rootdir=.", "--continue-on-collection-errors"]
    options += ["--color=no", "--no-summary", *plan["args"]]
    plugins = [ProjectReporter(guard), *([] if plan["needs_coverage"] else [NoCoverage()])]
    return pytest.main(options, plugins=plugins)
