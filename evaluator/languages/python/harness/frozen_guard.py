"""Puts a project's guards around `run_frozen.py`, whichever framework compiles the tests."""

from __future__ import annotations

import ast
import builtins
import gc
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

from .instrumenting import watch_tests
from .patches import Patches
from .project_audit import Audit
from .project_guard import ProjectGuard
from .run_frozen import Watcher, run


class _Guarded(Watcher):
    def __init__(self, guard: ProjectGuard) -> None:
        super().__init__(guard.record)
        self.guard, self.audit, self.framework = guard, Audit(guard), Patches(guard.of_the_tests)
        self.hidden = {f"{guard.folder}/{path}" for path in guard.plan["hidden"]}

    def prepare(self, runner: ModuleType) -> None:
        if hasattr(runner, "SourceFileLoader"):
            runner.SourceFileLoader.source_to_code = lambda _, source, path, **options: (
                self.compile(source, path, "exec", dont_inherit=True)
            )
        else:
            vars(runner)["compile"] = self.compile
        if not self.guard.is_source(runner.__file__ or ""):
            # Not for a runner's own tests, some of which rely on importing it afresh.
            import_module("unittest")
            self.framework.watch_packages("pytest", "_pytest", "pluggy")
        self.guard.watch_assertions(())
        gc.enable()

    def compile(self, source: Any, path: str, *arguments: Any, **options: Any) -> CodeType:
        if str(path) not in self.hidden:
            return builtins.compile(source, path, *arguments, **options)  # type: ignore[no-any-return]
        tree = source if isinstance(source, ast.Module) else ast.parse(source, path)
        code: CodeType = builtins.compile(watch_tests(tree), path, *arguments, **options)
        self.guard.loaded(code)
        return code

    def begin(self, name: str) -> None:
        self.guard.begin_test(name)
        self.audit.begin_test()
        super().begin(name)

    def passed(self, file: str, function: str) -> None:
        self.guard.confirm_pass(file, function)

    def end(self, name: str, outcome: str, message: str = "") -> None:
        self.audit.check()
        super().end(name, outcome, message)

    def finish(self) -> None:
        self.guard.check()
        self.guard.check(self.framework)
        super().finish()


def main(plan: dict[str, Any]) -> int:
    return run(_Guarded(ProjectGuard(plan)), plan)
