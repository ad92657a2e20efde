"""Loads the hidden tests from the code that the host compiled, and guards them while they run."""

from __future__ import annotations

import builtins
import gc
import marshal
import os
import site
import sys
from _imp import _fix_co_filename  # type: ignore[attr-defined]
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from os import _exit
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

from .equality import equals_everything
from .patches import Patches
from .signing import open_report

# What tests compute their answers with. They often mock the rest, such as `open` and `print`.
_RELIED_ON = {
    "builtins": "__build_class__ AssertionError BaseException Exception abs all any bool dict "
    "enumerate float getattr int isinstance issubclass len list map max min range repr round set "
    "sorted str sum tuple type zip",
    "json": "loads",
    "math": "fabs isclose",
}
_OF_TEST_CASES = ("assert", "fail", "run", "_call", "_base", "_get", "__call", "__getattr")
_OPERATORS = {
    "Eq": lambda left, right: left == right,
    "NotEq": lambda left, right: left != right,
    "In": lambda left, right: left in right,
    "NotIn": lambda left, right: left not in right,
    "Sub": lambda left, right: left - right,
}
_ATOMS = frozenset({type(None), bool, int, float, str, bytes})
# A test with a long loop gets a look at the framework only now and then.
_ALWAYS_CHECKED, _THEN_EVERY = 100, 100


class Session:
    """Make it before any of the solution's code runs. `hidden_tests.py` writes the plan."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.record = open_report(self.plan["key"], self.plan["report"])
        self.folder = os.getcwd()  # noqa: PTH109
        self.modules: list[ModuleType] = []
        self.given: dict[str, object] = {"@operands": self._operands, "@operate": self._operate}
        self._code = {f"{self.folder}/{p}": marshal.loads(c) for p, c in self.plan["code"].items()}
        for path, code in self._code.items():
            _fix_co_filename(code, path)
        self._own = {id(inner) for code in self._code.values() for inner in _nested(code)}
        self._support = {f"{self.folder}/{path}" for path in self.plan["support"]}
        self._libraries = list(sys.path)
        self._assertions = 0
        self.patches = Patches(self.of_the_tests)

    def begin(self, *argv: str) -> None:
        """Watches the frameworks that are imported by now, and puts the harness out of reach."""
        site.setquit()
        site.setcopyright()
        site.sethelper()
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        for name, attributes in _RELIED_ON.items():
            if name == "builtins" or name in self.plan["libraries"]:
                self.patches.watch(__import__(name), attributes.split())
        if "unittest" in self.plan["words"]:
            # A test that this exception ends counts as passed. Only `failfast` needs it.
            __import__("unittest").case._ShouldStop = ()
        self.patches.watch_packages("unittest", "_harness")
        self.patches.forget_modules("_harness")
        sys.modules["__main__"] = ModuleType("__main__")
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

    def check(self, patches: Patches | None = None) -> None:
        self._assertions = 0
        if (patches or self.patches).replaced():
            self._accuse("It replaced a part of the tests, or of their assertions or framework.")

    def of_the_tests(self, value: object) -> bool:
        """Whether the tests made this function, matcher or mock."""
        if type(value) is FunctionType:
            return self._defined_here(value)
        kind, words = type(value), self.plan["words"]
        if kind.__module__ == "unittest.mock":
            return "ANY" in words if kind.__name__ == "_ANY" else "mock" in words
        if kind.__module__.startswith("_pytest."):
            return "approx" in words
        return self._defined_here(kind.__eq__) or self._defined_here(kind.__call__)

    def _defined_here(self, function: object) -> bool:
        if type(function) is not FunctionType:
            return False
        return id(function.__code__) in self._own or function.__code__.co_filename in self._support

    def _operands(self, nearly: bool, *operands: object) -> tuple[object, ...]:
        self._assertions += 1
        count = self._assertions
        if count < _ALWAYS_CHECKED or count % _THEN_EVERY == 0:
            self.check()
            self._assertions = count
        plain = _ATOMS.issuperset(map(type, operands))
        if not plain and equals_everything(operands, self.of_the_tests, nearly):
            self._accuse("It returned a value that claims to equal everything.")
        return operands

    def _operate(self, left: object, operator: str, right: object) -> object:
        if type(left) in _ATOMS and type(right) in _ATOMS:
            return _OPERATORS[operator](left, right)  # type: ignore[no-untyped-call]
        # To search a large collection for each `in` would make a linear test quadratic.
        large = "In" in operator and type(right) in (set, dict, list) and len(right) > 100  # type: ignore[arg-type]
        self._operands(operator == "Sub", left, next(iter(right)) if large else right)  # type: ignore[call-overload]
        return _OPERATORS[operator](left, right)  # type: ignore[no-untyped-call]

    def _accuse(self, how: str) -> NoReturn:
        self.record("", "tampered", how)
        _exit(1)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
