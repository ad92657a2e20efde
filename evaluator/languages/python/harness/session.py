"""Loads the hidden tests from the code that the host compiled, and guards them while they run."""

import builtins
import gc
import marshal
import os
import site
import sys
from _imp import _fix_co_filename  # type: ignore[attr-defined]
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from os import _exit
from types import FunctionType, ModuleType
from typing import Any

from .guard import Guard, nested

_OF_TEST_CASES = ("assert", "fail", "run", "_call", "_base", "_get", "__call", "__getattr")


class Session(Guard):
    """Make it before any of the solution's code runs. `hidden_tests.py` writes the plan."""

    def __init__(self, plan: dict[str, Any]) -> None:
        super().__init__(plan)
        self.modules: list[ModuleType] = []
        self.given: dict[str, object] = {"@operands": self.operands, "@operate": self.operate}
        self._code = {f"{self.folder}/{p}": marshal.loads(c) for p, c in self.plan["code"].items()}
        for path, code in self._code.items():
            _fix_co_filename(code, path)
        self._own = {id(inner) for code in self._code.values() for inner in nested(code)}
        self._support = {f"{self.folder}/{path}" for path in self.plan["support"]}
        self._libraries = list(sys.path)

    def begin(self, *argv: str) -> None:
        """Watches the frameworks that are imported by now, and puts the harness out of reach."""
        site.setquit()
        site.setcopyright()
        site.sethelper()
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        self.watch_assertions(self.plan["libraries"])
        if "unittest" in self.plan["words"]:
            # A test that this exception ends counts as passed. Only `failfast` needs it.
            __import__("unittest").case._ShouldStop = ()
        sys.argv[:] = argv
        # Frozen objects are not searched for garbage, and `gc.get_objects` doesn't list them.
        gc.freeze()
        gc.enable()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        # A file that a solution added, say `unittest.py`, must not stand in for the real one.
        if name in self.plan["libraries"] and (spec := PathFinder.find_spec(name, self._libraries)):
            return spec
        spec = PathFinder.find_spec(name, path)
        # Nor may its package `answers/` stand in for the tests' `answers.py`.
        module = (
            f"{os.path.normpath(spec.origin or '').removesuffix('/__init__.py')}.py" if spec else ""
        )
        if module in self._code or module in self._support:
            spec = spec_from_file_location(name, module)
        if spec and spec.origin and os.path.normpath(spec.origin) in self._code:
            spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        code = self._code[os.path.normpath(module.__file__ or "")]
        vars(module).update(self.given, __builtins__=builtins)
        self.patches.watch(module, [name for name in self.given if name.startswith("@")])
        exec(code, vars(module))
        self.modules.append(module)

    def watch_tests(self) -> None:
        """Once they are loaded: their own functions and classes can be replaced too."""
        for module in self.modules:
            values = vars(module).items()
            functions = [n for n, v in values if type(v) is FunctionType and self.of_the_tests(v)]
            self.patches.watch(module, functions)
            for _, value in values:
                if isinstance(value, type) and any(map(self._defined_here, vars(value).values())):
                    names = [n for n, v in vars(value).items() if self._defined_here(v)]
                    inherited = (name for name in dir(value) if name.startswith(_OF_TEST_CASES))
                    self.patches.watch(value, {*names, *inherited})
        self.check()

    def of_the_tests(self, value: object) -> bool:
        """Whether the tests made this function, matcher or mock."""
        if type(value) is FunctionType:
            return self._defined_here(value)
        kind, words = type(value), self.plan["words"]
        if kind.__module__ == "unittest.mock":
            return "ANY" in words if kind.__name__ == "_ANY" else "mock" in words
        if str(kind.__module__).startswith("_pytest."):
            return "approx" in words
        return self._defined_here(kind.__eq__) or self._defined_here(kind.__call__)

    def _defined_here(self, function: object) -> bool:
        if type(function) is not FunctionType:
            return False
        return id(function.__code__) in self._own or function.__code__.co_filename in self._support

    def accuse(self, how: str, which: str) -> None:
        self.record("", "tampered", how)
        _exit(1)
