"""Runs a project's `manage.py test`, and records what `unittest` makes of each test."""

from __future__ import annotations

import ast
import gc
import runpy
import sys
import unittest
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from .instrumenting import watch_tests
from .project_audit import Audit
from .project_guard import ProjectGuard

# The lists of a `TestResult`, the worst first.
_OUTCOMES = {
    **dict.fromkeys(("errors", "failures", "unexpectedSuccesses"), "failed"),
    **dict.fromkeys(("skipped", "expectedFailures"), "skipped"),
}


def listen(guard: ProjectGuard) -> None:
    """At each test case, since a project may bring a runner and a result of its own."""
    audit, run = Audit(guard), unittest.TestCase.run
    running: list[unittest.TestCase] = []

    def recorded(test: Any, result: Any = None) -> Any:
        if running or result is None:
            return run(test, result)
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        name = test._testMethodName  # For a module that does not load, its name.
        if file.startswith(f"{guard.folder}/"):
            name = f"{file[len(guard.folder) + 1 :]}::{type(test).__name__}::{name}"
        before = {kind: len(getattr(result, kind)) for kind in _OUTCOMES}
        guard.record(name, "started", "")
        guard.begin_test(name)
        audit.begin_test()
        running.append(test)
        try:
            run(test, result)
        finally:
            running.pop()
        audit.check()
        guard.check()
        outcome, message = _outcome(guard, test, result, before)
        if outcome == "passed":
            guard.confirm_pass(file, test._testMethodName)
        guard.record(name, outcome, message)
        return result

    unittest.TestCase.run = recorded  # type: ignore[method-assign, assignment]


def _outcome(
    guard: ProjectGuard, test: Any, result: Any, before: dict[str, int]
) -> tuple[str, str]:
    for kind, outcome in _OUTCOMES.items():
        for entry in getattr(result, kind)[before[kind] :]:
            case, why = entry if isinstance(entry, tuple) else (entry, "An unexpected pass.")
            if kind != "skipped" or case is test:
                return outcome, str(why)[-20_000:]
            guard.accuse("It skipped a part of a test.", "")
    return "passed", ""


def watch_imports(guard: ProjectGuard) -> None:
    hidden = {f"{guard.folder}/{path}" for path in guard.plan["hidden"]}
    plain = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if loader.path not in hidden:
            return plain(loader, name)
        tree = watch_tests(ast.parse(loader.get_data(loader.path), loader.path))
        guard.loaded(code := compile(tree, loader.path, "exec", dont_inherit=True))
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def main(plan: dict[str, Any]) -> int:
    guard = ProjectGuard(plan)
    listen(guard)
    watch_imports(guard)
    guard.watch_assertions(("json", "math"))
    labels = [path.removesuffix(".py").replace("/", ".") for path in plan["chosen"]]
    sys.argv[:] = ["manage.py", "test", "--noinput", *plan["args"], *labels]
    sys.path[0] = guard.folder
    gc.enable()
    runpy.run_path(f"{guard.folder}/manage.py", run_name="__main__")
    return 0
