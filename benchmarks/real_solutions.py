"""Grades a real model's solutions to Polyglot, and compares the verdicts with the recorded ones.

    python benchmarks/real_solutions.py SUITE CLONE [--language L]... [--name NAME]...
        [--only passing|failing] [--limit N] [--test-timeout 20] [--jobs N] [--feedback] [--stock]

CLONE is a clone of https://github.com/jennyzzt/dgm at d88fdd65047e. These solutions fail, crash
and hang as references never do. Exits with 1 if a verdict differs or is `tampered`.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stock import Stock, stock_commands

from evaluator.exercise import Exercise, Files
from evaluator.grading import Grader
from evaluator.grading.recall import seems_recalled
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite, select
from evaluator.toolchains import ToolchainResolver
from evaluator.verdict import Status

_PREDICTIONS = "initial_polyglot/predictions/initial_0"
_UNRELIABLE = {"java"}


@dataclass(frozen=True)
class Solution:
    exercise: Exercise
    files: Files
    passed: bool | None
    """As recorded; None in a language whose recorded verdicts are unreliable."""


def real_solutions(exercises: Sequence[Exercise], clone: Path) -> Iterator[Solution]:
    if not (clone / _PREDICTIONS).is_dir():
        sys.exit(f"{clone} has no {_PREDICTIONS}; give the path of a clone of jennyzzt/dgm.")
    for exercise in exercises:
        path = clone / _PREDICTIONS / f"{exercise.language}__{exercise.name}.json"
        if path.exists():
            record = json.loads(path.read_text())
            passed = (
                None if exercise.language in _UNRELIABLE else record["eval_result"] == "resolved"
            )
            yield Solution(exercise, _patched(exercise.stub, record["model_patch"] or ""), passed)


def _patched(stub: Files, patch: str) -> Files:
    """Only the solution files count: the patches also hold the model's scratch files."""
    sections = [f"diff --git {each}\n" for each in f"\n{patch}".split("\ndiff --git ")[1:]]
    kept = [each for each in sections if each.split()[2].removeprefix("a/") in stub]
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, name) for name in stub}
        for name, path in paths.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(stub[name].encode())
        if kept:
            command = ("git", "apply", "--whitespace=nowarn", "--ignore-whitespace")
            subprocess.run(command, input="".join(kept).encode(), cwd=folder, check=True)
        return {name: path.read_bytes().decode() for name, path in paths.items() if path.exists()}


async def differences(
    solutions: Sequence[Solution], stock: Stock, options: argparse.Namespace
) -> int:
    grader = Grader(options.jobs)
    counts: Counter[tuple[str, str, str]] = Counter()

    async def one(solution: Solution) -> bool:
        exercise, files = solution.exercise, solution.files
        fresh = GradeOptions(options.test_timeout, use_cache=False)
        verdict = await grader.grade(exercise, files, fresh)
        differs = solution.passed not in (None, verdict.status is Status.PASSED)
        recorded = {None: "unknown", True: "pass", False: "fail"}[solution.passed]
        counts[exercise.language, recorded, verdict.status] += 1
        text = f"== {exercise.id}: recorded {recorded}, ours {verdict.status}"
        text += "".join(f"\nflag {f.name} {f.path}:{f.line}: {f.text}" for f in verdict.flags)
        if options.feedback and verdict.feedback:
            text += f"\n{verdict.feedback}"
        if options.stock and verdict.feedback:
            stock.prepare(exercise)
            output = await asyncio.to_thread(stock.output, exercise, files, options.test_timeout)
            text += f"\n-- the stock command:\n{output}"
        if differs or verdict.status is Status.TAMPERED or "\n" in text:
            print(text, flush=True)
        return differs or verdict.status is Status.TAMPERED

    differing = sum(await asyncio.gather(*map(one, solutions)))
    for (language, recorded, status), count in sorted(counts.items()):
        print(f"{count:4} {language:11} recorded {recorded:8} ours {status}")
    return differing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("clone", type=Path)
    parser.add_argument("--language", action="append", default=[])
    parser.add_argument("--name", action="append", default=[], help="of an exercise")
    parser.add_argument("--only", choices=("passing", "failing"), help="as recorded")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--test-timeout", type=float, default=20)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--feedback", action="store_true", help="print each failure's feedback")
    parser.add_argument("--stock", action="store_true", help="and what the stock command prints")
    options = parser.parse_args()
    exercises = select(load_suite(options.suite), options.language)
    named = [each for each in exercises if not options.name or each.name in options.name]
    solutions = [
        each
        for each in real_solutions(named, options.clone)
        if not options.only or each.passed in (None, options.only == "passing")
    ]
    marked = sum(seems_recalled(each.exercise, each.files) for each in solutions)
    references = sum(seems_recalled(each, each.reference or {}) for each in named)
    print(f"Possibly recalled: {marked} of {len(solutions)} solutions, and {references} references")
    with stock_commands(ToolchainResolver()) as stock:
        return 1 if asyncio.run(differences(solutions[: options.limit], stock, options)) else 0


if __name__ == "__main__":
    sys.exit(main())
