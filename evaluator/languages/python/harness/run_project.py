"""Runs a real project's tests, with its own Python, pytest and settings."""

from __future__ import annotations

import _imp
import gc
import hashlib
import marshal
import sys
from pathlib import Path
from types import CodeType
from typing import Any

import pytest
from _pytest.assertion import rewrite

from .pytest_reporter import Reporter
from .signing import open_report


class ProjectReporter(Reporter):
    def __init__(self, plan: dict[str, Any]) -> None:
        super().__init__(open_report(plan["key"], plan["report"]))
        self.test_files = {Path.cwd() / path for path in plan["tests"]}
        self.unloadable: dict[str, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        # Whatever the project's settings say, every test runs once, in order, in this process.
        fixed = {"maxfail": 0, "numprocesses": 0, "dist": "no", "doctestmodules": False}
        # pytest-benchmark would otherwise repeat each of its tests for a second.
        vars(config.option).update(fixed, benchmark_disable=True)
        for pattern in ("test.py", "tests.py", "*_tests.py"):
            config.addinivalue_line("python_files", pattern)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        early_config.known_args_namespace.cov_source = []

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        wanted = collection_path in self.test_files or collection_path.name == "__init__.py"
        return None if wanted or collection_path.is_dir() else True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.unloadable[report.nodeid] = report.longreprtext[-20_000:]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for name, message in self.unloadable.items():
            self.record(name, "failed" if session.items else "unloadable", message)


def use_compiled(compiled: dict[bytes, bytes]) -> None:
    """pytest's own cache goes by a file's time and path, which differ in each sandbox."""
    afresh = getattr(rewrite, "_rewrite_test", None)

    def cached(path: Path, config: pytest.Config) -> tuple[object, CodeType]:
        if not (found := compiled.pop(hashlib.sha256(path.read_bytes()).digest(), None)):
            return afresh(path, config)  # type: ignore[misc, no-any-return]
        code = marshal.loads(found)
        _imp._fix_co_filename(code, str(path))  # type: ignore[attr-defined]
        return path.stat(), code

    vars(rewrite)["_rewrite_test"] = cached


def main(plan: dict[str, Any]) -> int:
    use_compiled(marshal.loads(plan["compiled"]))
    sys.argv[:] = ["pytest"]
    del sys.path[0]
    gc.enable()
    options = ["-q", "--tb=short", "--rootdir=.", "--continue-on-collection-errors"]
    options += ["--color=no", "--no-summary", "-pno:randomly"]
    return pytest.main(options, plugins=[ProjectReporter(plan)])
