"""The solution's process."""

import _signal  # type: ignore[import-not-found]  # `signal` is slow to import.
import ctypes
import gc
import os
import sys

from .channel import Channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

OUT_OF_TIME = _signal.SIGPROF
_MODULE = type(sys)
_prctl = ctypes.CDLL(None).prctl


def start() -> "tuple[Channel, int]":
    """The tests' end of the channel, and the process at the other. That runs nothing unasked."""
    from_tests, to_solution = os.pipe()
    from_solution, to_tests = os.pipe()
    if process := os.fork():
        os.close(from_tests)
        os.close(to_tests)
        _keep_memory_private()
        gc.disable()  # It would search each large result many times over.
        # With `getattr`, a function that a test passes would lead to all of the test.
        return Channel(from_solution, to_solution, {"iter": iter, "next": next}), process
    try:
        os.close(to_solution)
        os.close(from_solution)
        # As in the suites' own harnesses, what a solution prints is dropped.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        Channel(from_tests, to_tests, _OPERATIONS).serve()
    finally:
        os._exit(0)


def _keep_memory_private() -> None:
    """Else any process of the same user could read it through /proc."""
    set_dumpable = 4
    if _prctl(set_dumpable, 0, 0, 0, 0):
        raise OSError("prctl failed")


def _load(path: str) -> "tuple[list[str], list[str], dict[str, str]]":
    """What it defines, which of those are classes, and the modules that it imports."""
    module = sys.modules["solution"] = _MODULE("solution")
    with open(path, "rb") as file:  # noqa: PTH123
        exec(compile(file.read(), path, "exec"), vars(module))
    names = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    modules = {name: value.__name__ for name, value in names.items() if type(value) is _MODULE}
    classes = [
        name
        for name, value in names.items()
        if isinstance(value, type) and value.__module__ == "solution"
    ]
    return [name for name in names if name not in modules], classes, modules


def _timed(function: "Callable[..., object]", args: "list[object]", seconds: float) -> object:
    """The result and its CPU time. When the time is up, the signal ends this process."""
    from time import process_time

    _signal.setitimer(_signal.ITIMER_PROF, seconds)
    began = process_time()
    try:
        return function(*args), process_time() - began
    finally:
        _signal.setitimer(_signal.ITIMER_PROF, 0)


_OPERATIONS: "dict[str, Callable[..., Any]]" = {
    **{each.__name__: each for each in (getattr, setattr, iter, next, len, repr, hash)},
    "bool": bool,
    "str": str,
    "eq": lambda one, other: bool(one == other),
    "instancecheck": lambda kind, value: isinstance(value, kind),
    "getitem": lambda value, key: value[key],
    "setitem": lambda value, key, item: value.__setitem__(key, item),
    "contains": lambda value, item: item in value,
    "load": _load,
    "get": lambda name: getattr(sys.modules["solution"], name),
    "timed": _timed,
}
