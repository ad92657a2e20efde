"""Runs inside the sandbox, with the project's Python: run_project.py KEY REPORT FILES COMPILED"""

from __future__ import annotations

import _imp
import hashlib
import hmac
import itertools
import json
import marshal
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType

import pytest
from _pytest.assertion import rewrite


def signing_writer(key_path: str, report_path: str) -> Callable[[str, str, str], None]:
    key = Path(key_path).read_bytes()
    Path(key_path).unlink()
    report, numbers = os.open(report_path, os.O_WRONLY | os.O_APPEND), itertools.count()
    # A project's tests may replace any of these.
    sign, dumps, append = hmac.digest, json.dumps, os.write

    def write(name: str, outcome: str, message: str) -> None:
        signed = f"{next(numbers)} {dumps([name, outcome, message[-20_000:]])}".encode()
        append(report, b"%s %s\n" % (sign(key, signed, "sha256").hex().encode(), signed))

    return write


def reporter(write: Callable[[str, str, str], None], test_files: set[Path]) -> object:
    results: dict[str, tuple[str, str]] = {}
    unloadable: dict[str, str] = {}

    class Reporter:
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
            wanted = collection_path in test_files or collection_path.name == "__init__.py"
            return None if wanted or collection_path.is_dir() else True

        def pytest_collectreport(self, report: pytest.CollectReport) -> None:
            if report.failed:
                unloadable[report.nodeid] = report.longreprtext

        def pytest_collection_finish(self, session: pytest.Session) -> None:
            for name, message in unloadable.items():
                write(name, "failed" if session.items else "unloadable", message)

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            write(nodeid, "started", "")

        def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
            # One test has several reports: set-up, subtests, the call, tear-down. The worst counts.
            before = results.get(report.nodeid, ("",))[0]
            if before != "failed" and (report.failed or report.skipped):
                results[report.nodeid] = (report.outcome, report.longreprtext)
            elif not before and report.passed and report.when == "call":
                results[report.nodeid] = ("passed", "")

        def pytest_runtest_logfinish(self, nodeid: str) -> None:
            write(nodeid, *results.pop(nodeid, ("skipped", "")))

    return Reporter()


def use_compiled(compiled: dict[bytes, bytes]) -> None:
    """pytest's own cache goes by a file's time and path, which differ in each sandbox."""
    afresh = getattr(rewrite, "_rewrite_test", None)

    def cached(path: Path, config: pytest.Config) -> tuple[os.stat_result, CodeType]:
        if not (found := compiled.pop(hashlib.sha256(path.read_bytes()).digest(), None)):
            return afresh(path, config)  # type: ignore[misc, no-any-return]
        code = marshal.loads(found)
        _imp._fix_co_filename(code, str(path))  # type: ignore[attr-defined]
        return path.stat(), code

    vars(rewrite)["_rewrite_test"] = cached


def main() -> int:
    key, report, listed, compiled = sys.argv[1:]
    use_compiled(marshal.loads(Path(compiled).read_bytes()))
    test_files = {Path.cwd() / path for path in json.loads(Path(listed).read_text())}
    sys.argv[:] = ["pytest"]
    del sys.path[0]
    options = ["-q", "--tb=short", "--rootdir=.", "--continue-on-collection-errors"]
    options += ["--color=no", "--no-summary", "-pno:randomly"]
    return pytest.main(options, plugins=[reporter(signing_writer(key, report), test_files)])


if __name__ == "__main__":
    sys.exit(main())
