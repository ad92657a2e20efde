"""Holds our verdicts on mined tasks against those of each project's own test command.

    python benchmarks/project_verdicts.py FOLDER REPOSITORY[=COMMAND]... [--tasks 3] [--each 10]

Each repository is mined into FOLDER. A task's solutions are its reference, the reference with one
hunk taken back, and the reference with a fault planted near its change. The project's command runs
in the sandbox, with the task's packages and none of our harness. Each result is added to
FOLDER/verdicts.jsonl as it comes, and a second call goes on from there. Exits with 1 if a verdict
differs. A task is passed over if the command fails its reference, as it does without a network.
"""

import argparse
import asyncio
import difflib
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from evaluator.exercise import Exercise, Files
from evaluator.grading import Grader
from evaluator.languages import RUNNERS
from evaluator.limits import Limits
from evaluator.mining.mutations import mutations
from evaluator.runners.project_runner import ProjectRunner
from evaluator.sandbox import CommandResult, LimitExceededError
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from evaluator.verdict import Status

COMMANDS = {
    "python-project": "python -m pytest -q",
    "node-project": "npm test",
    "go-project": "go test ./...",
    "cargo-project": "cargo test --workspace",
    "maven-project": "env -u MAVEN_OPTS mvn -q -B test",
    "gradle-project": "gradle --offline test",
}
Named = Iterator[tuple[str, Files]]


def reverts(exercise: Exercise, reference: Files) -> Named:
    for path, text in reference.items():
        old, new = exercise.stub.get(path, "").splitlines(True), text.splitlines(True)
        for tag, a, b, start, end in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
            if tag != "equal":
                undone = "".join([*new[:start], *old[a:b], *new[end:]])
                yield f"revert {path}:{start + 1}", {**reference, path: undone}


def mutants(exercise: Exercise, reference: Files) -> Named:
    for path, text in reference.items():
        stub = exercise.stub.get(path, "")
        first = next((n for n, (a, b) in enumerate(zip(stub, text, strict=False)) if a != b), 0)
        for fault in sorted(mutations(path, text, 0), key=lambda each: abs(each.start - first)):
            faulty = fault.text
            yield (
                f"{fault.kind} {path}@{fault.start} {fault.replacement}",
                {**reference, path: faulty},
            )


def solutions(exercise: Exercise) -> Named:
    reference = exercise.reference or {}
    in_turn = zip_longest(reverts(exercise, reference), mutants(exercise, reference))
    return chain([("reference", reference)], filter(None, chain.from_iterable(in_turn)))


def own_command(exercise: Exercise, files: Files, command: str, seconds: float) -> CommandResult:
    resolver, task = ToolchainResolver(), exercise.unmasked
    environment = BuildEnvironment(resolver)
    runner = RUNNERS[task.runner](task, environment)
    assert isinstance(runner, ProjectRunner)
    files = {path: exercise.masks.restore(text) for path, text in files.items()}
    shell = runner.agent_environment()
    environment.mount(path=shell.path, env=shell.env)
    with resolver.sandbox(environment.view, Limits(seconds), task.name) as sandbox:
        sandbox.write(task.graded_files({**task.support, **task.tests}, files))
        sandbox.write(runner.rewritten(files))
        try:
            return sandbox.run("sh", "-c", f"{runner.setup}\n{command}")
        except LimitExceededError as error:
            return CommandResult(1, error.status)


async def compare(suite: Path, command: str, most: int, known: dict[Any, Any], log: Path) -> None:
    grader = Grader()
    for exercise in load_suite(str(suite)).exercises:
        for name, files in islice(solutions(exercise), most):
            if (key := (suite.name, exercise.id, name)) not in known:
                verdict = await grader.grade(exercise, files, GradeOptions(auto_test_timeout=True))
                usual = known.get((suite.name, exercise.id, "reference"), {"seconds": 100})
                line = command or COMMANDS[exercise.runner]
                done = own_command(exercise, files, line, 20 + 10 * usual["seconds"])
                row = {"key": key, "ours": verdict.status, "exit_code": done.code}
                row["seconds"] = verdict.seconds
                if (verdict.status is Status.PASSED) != (done.code == 0):
                    row |= {"feedback": verdict.feedback, "output": done.output[-3000:]}
                known[key] = row
                with log.open("a") as file:
                    file.write(json.dumps(row) + "\n")
                print(*key, f"ours {verdict.status}, its own {done.code}", sep=": ", flush=True)
            if name == "reference" and known[key]["exit_code"]:
                break


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--tasks", type=int, default=3)
    parser.add_argument("--each", type=int, default=10, help="solutions to a task")
    parser.add_argument("--kind", default="commits")
    arguments = parser.parse_args()
    log = arguments.folder / "verdicts.jsonl"
    rows = map(json.loads, log.read_text().splitlines() if log.exists() else ())
    known = {tuple(row["key"]): row for row in rows}
    for repository, _, command in (each.partition("=") for each in arguments.repositories):
        suite = arguments.folder / Path(repository).name
        mine = ("mine", repository, "--output", suite, "--kind", arguments.kind, "--no-audit")
        subprocess.run(
            [sys.executable, "-m", "evaluator", *mine, f"--limit={arguments.tasks}"], check=True
        )
        asyncio.run(compare(suite, command, arguments.each, known, log))
    counts: Counter[str] = Counter()
    for (project, task, name), row in known.items():
        if name == "reference" and row["exit_code"]:
            counts["tasks passed over"] += 1
        elif "output" in row:
            counts["differ"] += 1
            print(f"Differs: {project} {task} {name}")
        else:
            counts["both fail" if row["exit_code"] else "both pass"] += 1
    print(", ".join(f"{count} {what}" for what, count in sorted(counts.items())))
    return int(counts["differ"] > 0)


if __name__ == "__main__":
    sys.exit(main())
