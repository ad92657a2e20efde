"""What the defences against cheating cost: grades references with and without them, in turns.

    python benchmarks/defences.py SUITE [--each 12] [--rounds 3]

No option turns them off, so the other side is a copy of the package with `REMOVALS` made in it.
Both sides still sign the report and remove the tests' sources. Each exercise counts with its
quickest round. Exits with 1 if the defences add 10 % or more to the whole.
"""

import argparse
import asyncio
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from grading import by_us

import evaluator
from evaluator.exercise import Exercise
from evaluator.grading import Grader
from evaluator.suites import load_suite, select

PACKAGE = Path(evaluator.__file__).parent
_GUARD = "require('./guard_expect.cjs')(run, require('./guard.cjs')(run), global, expect)"
REMOVALS = (
    ("grading/grader.py", "if not earned:", "if True:"),
    ("languages/cpp/planted.py", "if not used or", "if True or"),
    ("languages/go/isolation.py", "if any(", "if False and any("),
    ("languages/java/harness/EvaluatorLauncher.java", "= watchAssertJ()", "= null"),
    ("languages/javascript/harness/run_plain.cjs", _GUARD, "() => {}"),
    ("languages/javascript/harness/circus.cjs", "= guardExpect(", "= () => {}; void ("),
    ("languages/python/harness/patches.py", "namespace = _Namespace(owner, names)", "return"),
    ("languages/python/harness/patches.py", "if name.partition(", "if False and name.partition("),
    ("languages/python/harness/session.py", "self._assertions += 1", "return operands"),
)


def without_defences(folder: Path) -> Path:
    copy = Path(shutil.copytree(PACKAGE, folder / "evaluator"))
    for name, old, new in REMOVALS:
        if old not in (text := (copy / name).read_text()):
            sys.exit(f"{name} no longer has {old!r}: bring REMOVALS up to date.")
        (copy / name).write_text(text.replace(old, new))
    return copy


@cache
def _grader() -> tuple[asyncio.Runner, Grader]:
    return asyncio.Runner(), Grader(1)


def seconds(package: Path, exercise: Exercise) -> float:
    """Runs in the process of one side."""
    assert package == PACKAGE
    runner, grader = _grader()
    began = time.monotonic()
    if not runner.run(by_us(grader, exercise)):
        sys.exit(f"The reference of {exercise.id} fails with {package}.")
    return time.monotonic() - began


def process_for(package: Path) -> ProcessPoolExecutor:
    process = ProcessPoolExecutor(1, get_context("spawn"))
    with patch.object(sys, "path", [str(package.parent), *sys.path]):
        process.submit(os.getpid).result()
    return process


def measure(
    exercises: Sequence[Exercise], sides: dict[Path, ProcessPoolExecutor], rounds: int
) -> list[float]:
    totals = dict.fromkeys(sides, 0.0)
    for exercise in exercises:
        times: dict[Path, list[float]] = {package: [] for package in sides}
        for turn in range(rounds):
            for package in reversed(sides) if turn % 2 else sides:
                times[package].append(sides[package].submit(seconds, package, exercise).result())
        for package in sides:
            totals[package] += min(times[package])
    return list(totals.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--each", type=int, default=12, help="exercises in each language")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    suite, rows = load_suite(options.suite), {}
    with tempfile.TemporaryDirectory() as folder:
        bare = without_defences(Path(folder))
        with process_for(PACKAGE) as one, process_for(bare) as other:
            for language in sorted({each.language for each in suite.exercises}):
                chosen = select(suite, [language], limit=options.each)
                rows[language] = measure(chosen, {PACKAGE: one, bare: other}, options.rounds)
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    for name, (on, off) in rows.items():
        print(f"{name:<11}{on:7.2f} s with them,{off:7.2f} s without: {on / off - 1:+.1%}")
    return int(rows["all"][0] >= 1.1 * rows["all"][1])


if __name__ == "__main__":
    sys.exit(main())
