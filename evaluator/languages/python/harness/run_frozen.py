"""Runs tests as SWE-bench does, with any release of pytest or with SymPy's or Django's runner.

It must run on Python 3.6, where it is started by itself, with no guard.
"""

import os
import runpy
import sys
import traceback
from importlib import import_module
from typing import Any

_MESSAGE = 20_000


class Watcher:
    """Is told how a run goes. `frozen_guard.py` has one that also looks for cheats."""

    def __init__(self, record: Any) -> None:
        self.record = record

    def prepare(self, runner: Any) -> None:
        """With the module that compiles the tests, before it compiles any."""

    def begin(self, name: str) -> None:
        self.record(name, "started", "")

    def passed(self, file: str, function: str) -> None:
        pass

    def end(self, name: str, outcome: str, message: str = "") -> None:
        self.record(name, outcome, message[-_MESSAGE:])

    def finish(self) -> None:
        self.record("finished", "passed", "")


class _PytestPlugin:
    def __init__(self, watcher: Watcher) -> None:
        self.watcher, self.function, self.result = watcher, ("", ""), ("skipped", "")

    def pytest_configure(self, config: Any) -> None:
        vars(config.option).update(maxfail=0, numprocesses=0, dist="no")

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.watcher.end(report.nodeid, "failed", report.longreprtext)

    def pytest_collection_finish(self, session: Any) -> None:
        self.functions = {
            item.nodeid: (str(item.fspath), item.name.partition("[")[0]) for item in session.items
        }

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.result = ("skipped", "")
        self.watcher.begin(nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        expected_to_fail = hasattr(report, "wasxfail")
        if self.result[0] == "failed":
            return
        if report.skipped and expected_to_fail:
            self.result = ("skipped", "Marked as an expected failure.")
        elif not report.passed:
            self.result = (report.outcome, report.longreprtext if report.failed else "")
        elif expected_to_fail:
            self.result = ("skipped", "It passed, but is marked as an expected failure.")
        elif report.when == "call":
            self.result = ("passed", "")
            self.watcher.passed(*self.functions.get(report.nodeid, ("", "")))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.watcher.end(nodeid, *self.result)


def _pytest(watcher: Watcher, files: "list[str]") -> None:
    pytest = import_module("pytest")
    watcher.prepare(import_module("_pytest.assertion.rewrite"))
    sys.argv[:] = ["pytest"]
    pytest.main(["-q", "--tb=short", "--color=no", *files], plugins=[_PytestPlugin(watcher)])


def _sympy(watcher: Watcher, files: "list[str]") -> None:
    place = "testing" if os.path.exists("sympy/testing/runtests.py") else "utilities"  # noqa: PTH110
    runner = import_module(f"sympy.{place}.runtests")
    watcher.prepare(runner)
    now = {"file": "", "test": ""}

    def entering(test: Any) -> None:
        now["test"] = test.__name__
        watcher.begin(test.__name__)

    def ended(outcome: str, error: Any = None) -> None:
        if outcome == "passed":
            watcher.passed(now["file"], now["test"])
        message = "".join(traceback.format_exception(*error)) if error else ""
        watcher.end(now["test"] or "a test file", outcome, message)
        now["test"] = ""

    _listen(
        runner.PyTestReporter,
        entering_filename=lambda file, _: now.update(file=file),
        entering_test=entering,
        import_error=lambda _, error: ended("failed", error),
        test_pass=lambda *_: ended("passed"),
        **dict.fromkeys(("test_fail", "test_exception"), lambda error: ended("failed", error)),
        **dict.fromkeys(("test_skip", "test_xfail", "test_xpass"), lambda *_: ended("skipped")),
    )
    _run_script("bin/test", "--no-colors", "--no-subprocess", "--seed=0", *files)


def _django(watcher: Watcher, files: "list[str]") -> None:
    running: list[Any] = []

    def entering(test: Any) -> None:
        if not running:
            running.append(test)
            watcher.begin(str(test))

    def ended(test: Any, outcome: str, error: Any = None) -> None:
        """A test's id is the first line of its docstring, if it has one."""
        if running and test is not running[-1]:
            return  # A test of Django's own runner has started another.
        if outcome == "passed":
            file = getattr(sys.modules.get(type(test).__module__), "__file__", "")
            watcher.passed(file, test.id().rpartition(".")[2])
        message = "".join(traceback.format_exception(*error)) if error else ""
        for name in filter(None, (str(test), test.shortDescription())):
            watcher.end(name.strip(), outcome, message)

    _listen(
        import_module("unittest").TestResult,
        startTest=entering,
        stopTest=lambda test: running and running[-1] is test and running.pop(),
        addSuccess=lambda test: ended(test, "passed"),
        addSubTest=lambda test, _, error: ended(test, "failed", error) if error else None,
        **dict.fromkeys(("addFailure", "addError"), lambda test, e: ended(test, "failed", e)),
        addSkip=lambda test, _: ended(test, "skipped"),
    )
    watcher.prepare(import_module("importlib.machinery"))
    labels = (path[len("tests/") : -len(".py")].replace("/", ".") for path in files)
    _run_script("tests/runtests.py", "--settings=test_sqlite", "--parallel=1", *labels)


def _listen(reporter: Any, **listeners: Any) -> None:
    def both(method: Any, listener: Any) -> Any:
        def call(self: Any, *arguments: Any) -> Any:
            listener(*arguments)
            return method(self, *arguments)

        return call

    for name, listener in listeners.items():
        setattr(reporter, name, both(getattr(reporter, name), listener))


def _run_script(path: str, *arguments: str) -> None:
    path = os.path.abspath(path)  # noqa: PTH100
    sys.argv[:] = [path, *arguments]
    sys.path.insert(0, os.path.dirname(path))  # noqa: PTH120
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as ending:
        print("The tests' runner exited with", ending.code)


def run(watcher: Watcher, plan: "dict[str, Any]") -> int:
    del sys.path[0]
    {"pytest": _pytest, "sympy": _sympy, "django": _django}[plan["framework"]](
        watcher, plan["chosen"]
    )
    watcher.finish()
    return 0


def _unguarded() -> int:
    import _hashlib
    import hmac
    import marshal

    if not hasattr(_hashlib, "hmac_digest"):
        vars(_hashlib)["hmac_digest"] = lambda *given: hmac.new(*given).digest()
    with open(sys.argv[1], "rb") as file:  # noqa: PTH123
        plan = marshal.load(file)
    os.unlink(sys.argv[1])  # noqa: PTH108
    record = import_module("signing").open_report(plan["key"], plan["report"])
    del sys.modules["signing"]
    return run(Watcher(record), plan)


if __name__ == "__main__":
    sys.exit(_unguarded())
