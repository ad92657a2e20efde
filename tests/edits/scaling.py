"""Times replies of hostile shapes at three sizes: `python -m tests.edits.scaling`."""

import time

from evaluator.edits import EditRules, apply_reply
from tests.edits.replies import FORMATS

SIZES = (250_000, 500_000, 1_000_000)
FILES = {"a.py": "".join(f"    value_{i} = compute({i})\n" for i in range(300))}


def block(old, new):
    return f"a.py\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


def repeated(unit, head="", tail=""):
    return lambda size: head + unit * (size // len(unit)) + tail


def grown_then_searched(size):
    count = size // 110
    fill = block("", "".join(f"line {i}\n" for i in range(count)))
    return fill + "".join(block(f"line {i}\n", f"new {i}\n") for i in range(count))


def self_similar(size):
    return block("", " x\n  x\n" * (size // 14)) + block("x\n" * (size // 4), "y\n")


NEAR = "    value_7 = compute(7)\n"
HUNK = f"@@ -8,2 +8,2 @@\n {NEAR}-    value_8 = compute(9)\n+x\n"
PATCH = "*** Begin Patch\n*** Update File: a.py\n", "*** End Patch\n"
SHAPES = {
    "near-miss blocks": repeated(block(f"{NEAR}    value_8 = compute(9)\n", "x\n")),
    "near-miss hunks": repeated(HUNK, "--- a/a.py\n+++ b/a.py\n"),
    "near-miss patch": repeated(HUNK, *PATCH),
    "fences": repeated("```\n"),
    "nested fences": repeated("```py\n"),
    "listings": repeated("a.py\n```py\nx = 1\n```\n"),
    "dividers": repeated("=======\n", "a.py\n<<<<<<< SEARCH\n", ">>>>>>> REPLACE\n"),
    "think tags": repeated("<think>\n</think>\n"),
    "think tags on a line": repeated("<think>a</think>"),
    "control tokens": repeated("<|im_end|>\n"),
    "control tokens on a line": repeated("<s> x '", "```\n```\n"),
    "unnamed blocks": repeated("```py\ndef f():\n    # ...\n```\n"),
    "identical blocks": lambda size: (
        block("", "x\n" * (size // 60)) + block("x\n", "y\n") * (size // 60)
    ),
    "open markers": repeated("<<<<<<< SEARCH\n"),
    "anchors": repeated("@@ x\n", PATCH[0], f"+x\n{PATCH[1]}"),
    "one long name": repeated("a.", tail="\n```\n<<<<<<< SEARCH\n=======\n>>>>>>> REPLACE\n```"),
    "spaces": repeated(" ", "<think></think>\n", "`"),
    "a long label": lambda size: f"```{'a' * (size // 2)}\n" + "x\n" * (size // 4),
    "a long name, many hunks": lambda size: (
        f"*** Begin Patch\n*** Update File: {'a' * (size // 2)}\n"
        + HUNK * (size // 2 // len(HUNK))
        + PATCH[1]
    ),
    "a grown file, searched often": grown_then_searched,
    "a self-similar file": self_similar,
}


def seconds(reply, format):
    # Lenient rules are the slowest, because they go on after a block fails.
    start = time.process_time()
    apply_reply(FILES, reply, format, EditRules(lenient=True))
    return time.process_time() - start


if __name__ == "__main__":
    print("shape, slowest format, CPU seconds at", *SIZES)
    for name, shape in SHAPES.items():
        rows = {f: [seconds(shape(size), f) for size in SIZES] for f in FORMATS}
        format = max(rows, key=lambda f: rows[f][-1])
        print(f"{name:30}{format:12}", *(f"{s:5.2f}" for s in rows[format]), flush=True)
