"""Runs one shell script in a sandbox and prints what came of it: probe.py USER LIMITS SCRIPT"""

import json
import os
import sys
import tempfile

from evaluator.limits import Limits
from evaluator.sandbox import LimitExceededError, SandboxChoice, SandboxSpec
from evaluator.toolchains import ToolchainResolver

NOBODY = 65534


def main(user, limits, script):
    if user == "ordinary" and os.geteuid() == 0:
        tempfile.gettempdir()
        os.environ.update(EVALUATOR_HOME="/nonexistent", EVALUATOR_CACHE="/nonexistent")
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    choice = SandboxChoice.NONE if user == "unconfined" else SandboxChoice.AUTO
    with ToolchainResolver(choice).sandbox(SandboxSpec(), Limits(**json.loads(limits))) as sandbox:
        sandbox.write({"given.txt": "given"})
        try:
            done = sandbox.run("bash", "-c", script)
            result = {"code": done.code, "output": done.output, "left": sandbox.text("left.txt")}
        except LimitExceededError as error:
            result = {"limit": error.status}
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
