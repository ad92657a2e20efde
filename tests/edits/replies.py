"""Small builders of replies, and the files that they edit."""

import json

from evaluator.edits import apply_reply

CALC = "def add(a, b):\n    pass\n\n\ndef sub(a, b):\n    pass\n"
ADDED = CALC.replace("pass", "return a + b", 1)
ONE = {"calc.py": CALC}
TWO = {"calc.py": CALC, "pkg/text.py": "def shout(s):\n    pass\n"}
HUNK = " def add(a, b):\n-    pass\n+    return a + b\n"


def fence(body, label=""):
    return f"```{label}\n{body}```\n"


def block(old="def add(a, b):\n    pass\n", new="def add(a, b):\n    return a + b\n"):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def diff(*sides, name="calc.py"):
    return f"{name}\n{fence(block(*sides))}"


def udiff(hunks=f"@@ -1,2 +1,2 @@\n{HUNK}", name="calc.py"):
    return fence(f"--- a/{name}\n+++ b/{name}\n{hunks}", "diff")


def patch(body=f"@@\n{HUNK}", header="*** Update File: calc.py"):
    return f"*** Begin Patch\n{header}\n{body}*** End Patch\n"


def whole(body=ADDED, name="calc.py", label="python"):
    return f"{name}\n{fence(body, label)}"


def creating(name, format):
    return {
        "diff": diff("", "x\n", name=name),
        "diff-fenced": fence(f"{name}\n" + block("", "x\n")),
        "udiff": fence(f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+x\n", "diff"),
        "whole": whole("x\n", name, ""),
        "patch": patch("+x\n", f"*** Add File: {name}"),
    }[format]


GOOD = {
    "diff": diff(),
    "diff-fenced": fence(f"calc.py\n{block()}"),
    "udiff": udiff(),
    "whole": whole(),
    "patch": patch(),
}
"""In each format, a faultless reply that turns CALC into ADDED."""
FORMATS = tuple(GOOD)
TOOL_FORMATS = ("str-replace", "apply-patch", "edit", "multi-edit", "lines")


def called(format, files, *calls):
    """The result of (name, arguments) pairs."""
    reply = json.dumps([{"name": name, "arguments": arguments} for name, arguments in calls])
    return apply_reply(files, reply, format)
