"""Runs inside the sandbox: start_calls.py MODULE FUNCTION ARGUMENT..., for a module of `calls`."""

import sys

__import__(_name := f"_harness.calls.{sys.argv[1]}")
getattr(sys.modules[_name], sys.argv[2])(*sys.argv[3:])
