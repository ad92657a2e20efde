"""Times real solutions, some of which hang: `--test-timeout auto` against the stock 180 s.

    python benchmarks/hangs.py SUITE CLONE [--language L]... [--jobs N]

CLONE is as for `real_solutions.py`. The references are graded beforehand, as a run's checks would
have. Exits with 1 if the two sides disagree on a solution.
"""

import argparse
import asyncio
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from grading import by_stock, by_us, timed, warming
from real_solutions import Solution, real_solutions
from stock import Stock, stock_commands

from evaluator.exercise import Exercise
from evaluator.grading import Grader
from evaluator.grading.jobs import for_reference
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite, select
from evaluator.toolchains import ToolchainResolver
from evaluator.verdict import Status, Verdict

AUTO = GradeOptions(auto_test_timeout=True, use_cache=False)


async def measure(solutions: Sequence[Solution], stock: Stock, jobs: int) -> set[str]:
    grader, files = Grader(jobs), {each.exercise.id: each.files for each in solutions}
    exercises = [each.exercise for each in solutions]
    verdicts: dict[str, Verdict] = {}

    async def ours(exercise: Exercise) -> bool:
        verdicts[exercise.id] = await grader.grade(exercise, files[exercise.id], AUTO)
        return verdicts[exercise.id].status is Status.PASSED

    async def theirs(exercise: Exercise) -> bool:
        return await asyncio.to_thread(stock.passes, exercise, files[exercise.id])

    await asyncio.gather(*(grader.grade(each, {}, GradeOptions()) for each in exercises))
    for exercise in exercises:
        stock.prepare(exercise)
        stock.prepare(for_reference(exercise))
    for side in (partial(by_us, grader), partial(by_stock, stock)):
        await timed(side, warming(exercises, jobs), jobs)
    # The grader has a queue of its own, in which a long run steps aside.
    quick, slow = await timed(ours, exercises, len(exercises)), await timed(theirs, exercises, jobs)
    hangs = sum(each.status is Status.TIMEOUT for each in verdicts.values())
    passes = {name: each.seconds for name, each in verdicts.items() if name not in quick.failed}
    print(f"{len(passes)} of {len(exercises)} pass, and {hangs} time out.")
    for name in sorted(passes, key=passes.__getitem__)[-3:]:
        print(f"A slow pass: {name}, {passes[name]:.1f} s")
    print(f"Stock {slow.wall:.0f} s, ours {quick.wall:.0f} s: {slow.wall / quick.wall:.1f} times.")
    differing = set(quick.failed) ^ set(slow.failed)
    for name in sorted(differing):
        print(f"{name}: ours {verdicts[name].status}, stock passes: {name not in slow.failed}")
    return differing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("clone", type=Path)
    parser.add_argument("--language", action="append", default=[])
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    exercises = select(load_suite(options.suite), options.language)
    solutions = list(real_solutions(exercises, options.clone))
    with stock_commands(ToolchainResolver()) as stock:
        return 1 if asyncio.run(measure(solutions, stock, options.jobs)) else 0


if __name__ == "__main__":
    sys.exit(main())
