"""Measures the CPU time of a tool call on a small and a large made-up project.

    python benchmarks/tool_turns.py [--files 200 19000] [--turns 30]

Each figure is the median over one attempt's turns, without the model and the store.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

from evaluator.attempt import Calls, Reply, Step
from evaluator.edits import ToolCall
from evaluator.project_task import ProjectTask
from evaluator.spec import TrialOptions
from evaluator.trial.apply import Applier

_TEXT = "".join(f"def function_{n}(value):\n    return value + {n}\n\n\n" for n in range(80))


def _path(number: int) -> str:
    return f"src/shop/part_{number // 50}/module_{number}.py"


_CALLS: dict[str, Callable[[int], tuple[str, dict[str, str]]]] = {
    "read a file": lambda n: ("Read", {"file_path": _path(n)}),
    "edit a file": lambda n: (
        "Edit",
        {"file_path": _path(n), "old_string": "+ 79", "new_string": "- 79"},
    ),
    "add a file": lambda n: ("Write", {"file_path": f"src/new_{n}.py", "content": _TEXT}),
    "view the root": lambda _: ("Read", {"file_path": "/repo"}),
    "search all, in vain": lambda n: ("search", {"pattern": rf"class \w+{n}"}),
}


def milliseconds(project: ProjectTask, call: str, turns: int) -> float:
    applier = Applier(project, project.stub, TrialOptions("edit"))
    reply, times = Reply("", payload=Calls()), []
    for turn in range(turns):
        name, arguments = _CALLS[call](turn)
        step = Step(tool_calls=(ToolCall("", name, json.dumps(arguments)),))
        began = time.process_time()
        reply = applier.answer_calls(replace(reply, steps=(*reply.steps, step)))
        times.append(time.process_time() - began)
    if failed := [each.result for each in reply.tool_calls if each.fault]:
        raise SystemExit(failed[0])
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[200, 19_000])
    parser.add_argument("--turns", type=int, default=30)
    options = parser.parse_args()
    for size in options.files:
        support = {_path(n): _TEXT.encode() for n in range(1, size)}
        stub, patterns = {_path(0): _TEXT}, ("src/*.py",)
        project = ProjectTask(
            "python/shop", "python", "", stub, {}, support, new_files=patterns, older_tests={}
        )
        print(f"{size} files")
        for call in _CALLS:
            print(f"{milliseconds(project, call, options.turns):9.1f} ms  {call}")


if __name__ == "__main__":
    main()
