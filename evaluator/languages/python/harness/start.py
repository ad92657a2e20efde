"""Runs inside the sandbox, with the other files as the package `_harness`: start.py PLAN MODULE...

The last module's `main` gets the plan.
"""

import atexit
import builtins
import gc
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from os import _exit
from types import ModuleType

# A framework's own objects live to the end: searching them for garbage takes a fifth of a run.
gc.disable()
# The harness gets built-in functions of its own, which no patch or mock reaches.
_BUILTINS = dict(vars(builtins))
sys.modules["_harness"] = ModuleType("_harness")
sys.modules["_harness"].__path__ = [f"{sys.path[0]}/_harness"]
for _name in ("signing", "failures", "equality", "patches", "guard", *sys.argv[2:]):
    _module = sys.modules[f"_harness.{_name}"] = ModuleType(f"_harness.{_name}")
    _path = f"{sys.path[0]}/_harness/{_name}.py"
    vars(_module).update(__builtins__=_BUILTINS, __package__="_harness")
    SourceFileLoader(_module.__name__, _path).exec_module(_module)


def _take(path: str) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123
        os.unlink(path)  # noqa: PTH108
        return file.read()


@atexit.register
def _skip_teardown() -> None:
    """After all threads and other handlers. To free each object, a fork would copy every page."""
    if _exit_code is not None:
        try:
            for stream in (sys.stdout, sys.stderr, *_STREAMS):
                stream.flush()
        except Exception:
            return
        _exit(_exit_code)


_STREAMS, _exit_code = (sys.stdout, sys.stderr), None
sys.exit(_exit_code := _module.main(marshal.loads(_take(sys.argv[1]))))
