"""Runs one shell script in a sandbox and prints what came of it: probe.py KIND LIMITS SCRIPT"""

import json
import os
import sys
import tempfile
from pathlib import Path

from evaluator.limits import Limits
from evaluator.sandbox import LimitExceededError, Sandbox, SandboxChoice, SandboxSpec, WarmPython
from evaluator.sandbox.landlock import Landlock
from evaluator.toolchains import ToolchainResolver

NOBODY = 65534


def become_ordinary():
    import ctypes

    tempfile.gettempdir()
    os.environ.update(EVALUATOR_HOME="/nonexistent", EVALUATOR_CACHE="/nonexistent")
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)  # PR_SET_DUMPABLE, as after a login.
    sys.executable = "/usr/bin/python3"  # Root's own may be in its home folder.


def main(kind, limits, script):
    name, *traits = kind.split("-")
    if "ordinary" in traits and os.geteuid() == 0:
        become_ordinary()
    backend = Landlock(4) if "abi4" in traits else ToolchainResolver(SandboxChoice(name)).backend()
    warm = WarmPython("/usr/bin/python3", Path("/usr/lib"), ()) if "forked" in traits else None
    spec = SandboxSpec(warm=warm, needs_tmp="tmp" in traits)
    with Sandbox(backend, spec, Limits(**json.loads(limits))) as sandbox:
        assert sandbox.forked == bool(warm)
        sandbox.write({"given.txt": "given"})
        try:
            done = sandbox.run("bash", "-c", script)
            result = {"code": done.code, "output": done.output, "left": sandbox.text("left.txt")}
        except LimitExceededError as error:
            result = {"limit": error.status}
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
