"""Notices that a function or class which the tests rely on has been replaced."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter, getitem, is_
from types import CodeType, FunctionType, ModuleType
from typing import Any

_code = attrgetter("__code__")
_modules = sys.modules


class _Namespace:
    def __init__(self, owner: Any, names: Iterable[str] | None) -> None:
        self.owner = owner
        self.live: Mapping[str, Any] = vars(owner)
        self.whole = names is None
        self.names = list(self.live if names is None else names)
        self.original = [self.live.get(name) for name in self.names]

    def changes(self) -> list[str]:
        now = map(self.live.get, self.names)
        grown = self.whole and len(self.live) != len(self.names)
        if not grown and all(map(is_, now, self.original)):
            return []
        before = dict(zip(self.names, self.original))
        return [
            name
            for name in {*before, *(self.live if self.whole else ())}
            if self._matters(name, before.get(name), self.live.get(name))
        ]

    def _matters(self, name: str, old: object, new: object) -> bool:
        """Settings such as `maxDiff` may change, and new helpers may be added. What is not
        code can't stand in for an assertion."""
        if old is new or not _is_code(new):
            return False
        if old is not None:
            return True
        bases = self.owner.__mro__[1:] if isinstance(self.owner, type) else ()
        return any(_is_code(vars(base).get(name)) for base in bases)


class _State:
    """What some namespaces hold, in flat lists: it is looked at several times in each test."""

    def __init__(self, namespaces: list[_Namespace]) -> None:
        self._whole = [each.live for each in namespaces if each.whole]
        self._sizes = list(map(len, self._whole))
        held = [(n.live, name) for n in namespaces for name in list(n.live if n.whole else n.names)]
        self._owners, self._names = [live for live, _ in held], [name for _, name in held]
        self._values = [live.get(name) for live, name in held]

    def holds(self) -> bool:
        now = map(getitem, self._owners, self._names)
        try:
            return list(map(len, self._whole)) == self._sizes and all(map(is_, now, self._values))
        except KeyError:
            return False


class Patches:
    def __init__(self, of_the_tests: Callable[[object], bool]) -> None:
        self._of_the_tests = of_the_tests
        self._namespaces: list[_Namespace] = []
        self._modules: dict[str, ModuleType] = {}
        self._functions: list[FunctionType] = []
        self._code: list[CodeType] = []
        self._last_sound: _State | None = None
        self.code_may_differ = True
        """An audit hook is told when a function is given other code, and can keep this false."""

    def watch(self, owner: Any, names: Iterable[str] | None = None) -> None:
        """A module or a class: all of its attributes, or these."""
        namespace = _Namespace(owner, names)
        self._namespaces.append(namespace)
        self._last_sound = None
        functions = [value for value in namespace.original if type(value) is FunctionType]
        self._functions += functions
        self._code += map(_code, functions)

    def watch_packages(self, *packages: str) -> None:
        """What has been imported of them, with their classes."""
        for name, module in list(_modules.items()):
            if name.partition(".")[0] in packages:
                self._modules[name] = module
                self.watch(module)
                for value in list(vars(module).values()):
                    if isinstance(value, type) and value.__module__ == name:
                        self.watch(value)

    def forget_modules(self, package: str) -> None:
        """Takes a watched package out of `sys.modules`."""
        for name in [name for name in self._modules if name.partition(".")[0] == package]:
            del self._modules[name], _modules[name]

    def replaced(self) -> Iterator[str]:
        """The names of what anyone but the tests has replaced."""
        if self.code_may_differ and not all(map(is_, map(_code, self._functions), self._code)):
            pairs = zip(self._functions, self._code)
            yield from (each.__qualname__ for each, code in pairs if each.__code__ is not code)
        if not all(map(is_, map(_modules.get, self._modules), self._modules.values())):
            yield from (n for n, module in self._modules.items() if _modules.get(n) is not module)
        if not (self._last_sound and self._last_sound.holds()):
            state, found = _State(self._namespaces), list(self._replaced_values())
            self._last_sound = None if found else state
            yield from found

    def _replaced_values(self) -> Iterator[str]:
        for namespace in self._namespaces:
            for name in namespace.changes():
                new = namespace.live.get(name)
                # Tests mock what a solution calls, but not their own framework.
                if not self._of_the_tests(new) or (namespace.whole and _is_mock(new)):
                    yield f"{namespace.owner.__name__}.{name}"


def _is_mock(value: object) -> bool:
    return type(value).__module__ == "unittest.mock"


def _is_code(value: object) -> bool:
    return callable(value) or hasattr(type(value), "__get__") or type(value) is ModuleType
