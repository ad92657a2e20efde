"""Measures what a project's size costs, in CPU seconds of the service and its children.

    python benchmarks/large_project.py [--files 2000 19000] [--tasks 500]

For each size it writes a mined suite with a snapshot for every task, and gives the cost of loading
it, of one turn of a tool loop, and of a `GradeReply` whose verdict is cached or whose tests run.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from evaluator_client import v1
from service import service

from evaluator.suites import load_suite
from evaluator.suites.mined import Task
from evaluator.suites.patches import write_patch
from evaluator.suites.snapshots import Snapshot, Snapshots

sys.path.append(str(Path(__file__).parent.parent))
from tests.scripted_model import ScriptedModel
from tests.scripted_tools import EDITOR, in_protocol

EXERCISE, ROUNDS, TURNS = "python/t0", 5, 10
WRONG, RIGHT = {"lib/a.py": b"answer = 1\n"}, {"lib/a.py": b"answer = 2\n"}
SETTINGS = """[test]
language = "python"
command = '''grep -q 'answer = 2' lib/a.py || f='<failure/>'
echo "<testsuite><testcase name='answer'>$f</testcase></testsuite>" >report.xml'''
report = "report.xml"
project_packages = false
"""


def write_suite(folder: Path, size: int, tasks: int) -> None:
    """Its tests cost next to nothing."""
    (folder / "tasks").mkdir(parents=True)
    (folder / "suite.toml").write_text(SETTINGS)
    files = {f"lib/p{n // 20}/m{n}.py": b"value = %d\n" % n * 40 for n in range(size)} | WRONG
    stored, reference = Snapshots(folder / "project.zip"), write_patch(WRONG, RIGHT)
    for number in range(tasks):
        files = files | {f"lib/p0/m{number % 20}.py": b"value = %d\n" % number}
        task = Task(
            instructions="The answer is 2.",
            language="python",
            runner="python-project",
            reference=reference,
            tests=write_patch({}, {f"tests/{number}.txt": b"A test.\n"}),
            snapshot=stored.add(Snapshot(files, {})),
            new_files=["lib/*.py", *(f"!*/barred{n}/*" for n in range(58))],
        )
        (folder / f"tasks/t{number}.toml").write_text(task.toml())


def measure(suite: Path) -> dict[str, float]:
    began = sum(os.times()[:4])
    digests = {exercise.digest for exercise in load_suite(str(suite)).exercises}
    figures = {f"loading {len(digests)} tasks": sum(os.times()[:4]) - began}
    with service() as (client, server):

        def cost(work: Callable[[], None], rounds: int = ROUNDS) -> float:
            work()
            began = sum(server.cpu_times()[:4])
            for _ in range(rounds):
                work()
            return (sum(server.cpu_times()[:4]) - began) / rounds

        def edit(comment: object = "") -> dict[str, str]:
            change = {"old_str": "answer = 1", "new_str": f"answer = 2  # {comment}"}
            return {"command": "str_replace", "path": "lib/a.py", **change}

        def grade(comment: object = "") -> None:
            reply = json.dumps([{"name": EDITOR, "arguments": edit(comment)}])
            request = v1.GradeReplyRequest(
                suite=str(suite), exercise=EXERCISE, edit_format="str-replace", reply=reply
            )
            if client.grade_reply(request).verdict.status != v1.VERDICT_STATUS_PASSED:
                sys.exit("A right reply did not pass.")

        def attempt(views: int) -> None:
            view = [(EDITOR, {"command": "view", "path": "lib/a.py"})]
            turns = [*[view] * views, [(EDITOR, edit())], "Done."]
            with ScriptedModel(in_protocol(turns)) as model:  # type: ignore[no-untyped-call]
                spec = v1.RunSpec(
                    selection=v1.Selection(suite=str(suite), exercises=[EXERCISE]),
                    model=v1.ModelOptions(model="openai/scripted", api_base=model.url),
                    trial=v1.TrialOptions(edit_format="str-replace"),
                )
                if not (run := client.wait(client.create_run(spec).id)).summary.solved:
                    sys.exit(f"A right attempt did not pass. {run.error}")

        figures["a cached GradeReply"] = cost(grade)
        figures["a GradeReply whose tests run"] = cost(lambda: grade(time.time()))
        figures["a turn"] = (cost(lambda: attempt(TURNS), 1) - cost(lambda: attempt(0), 1)) / TURNS
    return {name: round(seconds, 3) for name, seconds in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[2_000, 19_000])
    parser.add_argument("--tasks", type=int, default=500)
    arguments = parser.parse_args()
    for size in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            write_suite(Path(folder), size, arguments.tasks)
            print(json.dumps({"files": size, **measure(Path(folder))}), flush=True)


if __name__ == "__main__":
    main()
