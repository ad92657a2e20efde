"""Runs the real agents against a scripted model, on a starter exercise and on a mined task.

    python benchmarks/agents.py [AGENT...] [--model anthropic/claude-sonnet-4-20250514] [--keep DIR]

The model reads a file through the agent's shell, writes the reference and says that it is done.
Its server is on loopback, in OpenAI's protocol or Anthropic's as the model's name says. Exits with
1 unless each trial is solved, its steps and tokens are those that the server saw, its tool calls
are stored with their results, and Claude gets cache marks.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evaluator.edits import write_change
from evaluator.exercise import Exercise
from evaluator.solvers.agent import PRESETS
from evaluator.suites import load_suite

sys.path.append(str(Path(__file__).parent.parent))
from tests.mining.repositories import commit
from tests.product import CLAMP, COMMAND
from tests.scripted_model import Answer, Completion, Request, ScriptedModel
from tests.scripted_tools import in_protocol

SHELLS = {
    "bash": "command",
    "Bash": "command",
    "exec_command": "cmd",
    "run_shell_command": "command",
    "shell_command": "command",
}
"""Each agent's name for its shell tool, and for that tool's argument."""
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
PRICES = "def total(prices):\n    return sum(prices)\n"
DISCOUNTED = PRICES.replace("sum(prices)", "sum(prices) - 20 * (sum(prices) >= 200)")
TESTS = "from shop import prices\n\ndef test_total():\n    assert prices.total([1, 2]) == 3\n"
NEW_TEST = "\ndef test_discount():\n    assert prices.total([150, 50]) == 180\n"


def tokens(request: Request) -> tuple[int, int]:
    """Each call has counts of its own, so that a lost or doubled one shows."""
    return 1000 + 37 * request.number, 50 + request.number


def texts(request: Request) -> str:
    return json.dumps(request.messages).replace("\\n", "\n")


@dataclass(frozen=True)
class Script:
    agent: str
    exercise: Exercise

    def __call__(self, request: Request) -> Answer:
        turn = self.reply(request) if self.agent == "aider" else self.use_shell(request)
        answer = in_protocol([turn] * (request.turn + 1))(request)  # type: ignore[no-untyped-call]
        prompt, completion = tokens(request)
        if isinstance(answer, Completion):
            usage = {"prompt_tokens": prompt, "completion_tokens": completion}
            return replace(answer, usage=usage | {"total_tokens": prompt + completion})
        answer.body["usage"] = {"input_tokens": prompt, "output_tokens": completion}
        return answer  # type: ignore[no-any-return]

    def reply(self, request: Request) -> str:
        stub = self.exercise.stub
        if not all(text.strip() in texts(request) for text in stub.values()):
            return f"I need to see {', '.join(stub)}"
        return write_change(stub, self.exercise.reference or {}, "whole")

    def use_shell(self, request: Request) -> str | list[tuple[str, dict[str, str]]]:
        [(path, text)] = (self.exercise.reference or {}).items()
        commands = [f"cat {path}", f"printf %s {shlex.quote(text)} >{path}"]
        commands += [SUBMIT] if self.agent == "mini-swe-agent" else []
        offered = (tool.get("function", tool)["name"] for tool in request.body.get("tools", ()))
        shell = next((name for name in offered if name in SHELLS), None)
        if not shell or request.turn >= len(commands):
            return "Done."
        return [(shell, {SHELLS[shell]: commands[request.turn]})]


def evaluator(*arguments: object) -> str:
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return done.stdout


def mine(folder: Path) -> Path:
    start = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', "shop/__init__.py": ""}
    for message, files in (
        ("Start", start | {"shop/prices.py": PRICES, "tests/test_prices.py": TESTS}),
        (
            "Take 20 off a total of 200 or more",
            {"shop/prices.py": DISCOUNTED, "tests/test_prices.py": TESTS + NEW_TEST},
        ),
    ):
        commit(folder / "shop", message, files)  # type: ignore[no-untyped-call]
    evaluator("mine", folder / "shop", "--output", folder / "suite", "--json")
    return folder / "suite"


def faults(script: Script, trial: Mapping[str, Any], seen: list[Request]) -> Iterator[str]:
    if trial["outcome"] != "solved":
        yield f"{trial['outcome']}: {trial['error'] or trial['cause']}"
        return
    [attempt] = trial["attempts"]
    usage, reply = attempt["usage"], attempt["transcript"]["reply"]
    counted = usage["steps"], usage["prompt_tokens"], usage["completion_tokens"]
    if counted != (len(seen), *map(sum, zip(*map(tokens, seen), strict=True))):
        yield f"we counted {counted}"
    if len(reply["steps"]) != len(seen):
        yield f"{len(reply['steps'])} steps are stored"
    results = [call["result"] or "" for step in reply["steps"] for call in step["tool_calls"]]
    if script.agent != "aider" and not any("def " in result for result in results):
        yield "the file that it read is not stored"
    # Codex sets none: it is made for a provider that caches by itself.
    needs_marks = seen[-1].path.endswith("/messages") and script.agent != "codex"
    if needs_marks and "cache_control" not in json.dumps(seen[-1].body):
        yield "Claude got no cache mark"
    yield from filter(None, (attempt["hint"], *reply["dropped"]))


def check(agent: str, model: str, suite: str, exercise: Exercise) -> bool:
    script = Script(agent, exercise)
    command = "aider --edit-format whole --cache-prompts" if agent == "aider" else agent
    with ScriptedModel(script) as server:
        what = (suite, "--exercise", exercise.id, "--attempts", 1, "--agent", command)
        how = ("--model", model, "--api-base", server.url, "--agent-timeout", 120, "--json")
        [run] = json.loads(evaluator("run", *what, *how))["runs"]
    shown = json.loads(evaluator("show", run["id"], "--exercise", exercise.id, "--json"))
    found = list(faults(script, shown["runs"][0]["trials"][0], server.requests))
    seen = f"{len(server.requests)} calls, {sum(sum(tokens(r)) for r in server.requests)} tokens"
    print(
        f"{agent}, {exercise.id}, run {run['id']}: {seen}: {'; '.join(found) or 'ok'}", flush=True
    )
    return not found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=list(PRESETS))
    parser.add_argument("--model", default="openai/scripted")
    parser.add_argument("--keep", type=Path, help="a new folder for the runs, as EVALUATOR_HOME")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVALUATOR_HOME"] = str(given.keep or Path(folder, "home"))
        mined = str(mine(Path(folder)))
        clamp = next(each for each in load_suite("starter").exercises if each.id == CLAMP)
        tasks = (("starter", clamp), (mined, load_suite(mined).exercises[0]))
        passed = [check(agent, given.model, *task) for agent in given.agents for task in tasks]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
