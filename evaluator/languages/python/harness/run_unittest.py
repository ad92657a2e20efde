"""Runs plain `unittest` classes in the order and under the names that pytest would give them."""

import sys
import unittest
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

from .failures import describe
from .session import Session


class Result(unittest.TestResult):
    """Of one test. It has passed only if `unittest` says so and reports nothing else."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder, self.outcome, self.message = folder, "", ""

    def addSuccess(self, test: object) -> None:
        self.outcome = self.outcome or "passed"

    def addError(self, test: object, err: Any) -> None:
        if self.outcome != "failed":
            self.outcome = "failed"
            self.message = describe(err[1], self.folder)

    addFailure = addError

    def addSubTest(self, test: object, subtest: Any, err: Any) -> None:
        if err and self.outcome != "failed":
            self.addError(test, err)
            self.message = f"In the subtest {subtest._subDescription()}: {self.message}"

    def addSkip(self, test: object, reason: str) -> None:
        if self.outcome != "failed":
            self.outcome, self.message = "skipped", f"Skipped: {reason}"


def main(plan: dict[str, Any]) -> int:
    session = Session(plan)
    session.begin("pytest")
    sys.path.insert(0, session.folder)
    files = {f"{session.folder}/{path}" for path in session.plan["tests"]}
    tests: list[tuple[str, unittest.TestCase]] = []
    for path in session.plan["tests"]:
        try:
            module = _load(session, path)
        except unittest.SkipTest:
            continue
        except Exception as error:
            session.record(path, "unloadable", describe(error, session.folder))
            return 2
        session.check()
        for name, value in list(vars(module).items()):
            if isinstance(value, type) and issubclass(value, unittest.TestCase):
                methods = unittest.TestLoader().getTestCaseNames(value)
                # `from solution import *` also imports the solution's own tests.
                own = (method for method in methods if _file(getattr(value, method)) in files)
                tests += [(f"{path}::{name}::{method}", value(method)) for method in own]
    session.watch_tests()
    failed = False
    while tests:
        name, test = tests.pop(0)
        session.record(name, "started", "")
        test.run(result := Result(session.folder))
        session.check()
        session.record(name, result.outcome or "failed", result.message)
        failed |= result.outcome not in ("passed", "skipped")
    return int(failed)


def _load(session: Session, path: str) -> ModuleType:
    name, file = path.removesuffix(".py"), f"{session.folder}/{path}"
    for module in session.modules:
        if module.__file__ == file:
            return module
    spec = spec_from_file_location(name, file, loader=session)  # type: ignore[arg-type]
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    session.exec_module(module)
    return module


def _file(function: Any) -> str | None:
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function.__code__.co_filename if hasattr(function, "__code__") else None
