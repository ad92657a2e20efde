"""Runs inside the sandbox, with the other files as the package `_harness`: start.py MODULE PLAN"""

import builtins
import gc
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

# A framework's own objects live to the end: searching them for garbage takes a fifth of a run.
gc.disable()
# The harness gets built-in functions of its own, which no patch or mock reaches.
_BUILTINS = dict(vars(builtins))
sys.modules["_harness"] = ModuleType("_harness")
sys.modules["_harness"].__path__ = [f"{sys.path[0]}/_harness"]
for _name in ("signing", "failures", "equality", "patches", "session", sys.argv[1]):
    _module = sys.modules[f"_harness.{_name}"] = ModuleType(f"_harness.{_name}")
    _path = f"{sys.path[0]}/_harness/{_name}.py"
    vars(_module).update(__builtins__=_BUILTINS, __package__="_harness")
    SourceFileLoader(_module.__name__, _path).exec_module(_module)
sys.exit(_module.main(sys.modules["_harness.session"].Session(sys.argv[2])))
