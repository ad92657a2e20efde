"""Grades a suite's references with the stock commands and with the evaluator, side by side.

    python benchmarks/grading.py SUITE [--language L]... [--jobs N] [--cold] [--json]

Each side grades the whole suite at the same parallelism, with warm caches. They take turns, in
batches of one language, so that a machine whose speed drifts slows both. Each solution gets a
comment that no compiler has seen, and no stored verdict is used.
"""

import argparse
import asyncio
import json
import math
import os
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import groupby

from stock import COMMANDS, Stock, stock_commands

from evaluator.errors import EvaluatorError
from evaluator.exercise import Exercise, Files
from evaluator.grading import Grader
from evaluator.grading.jobs import for_reference
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite, select
from evaluator.toolchains import ToolchainResolver
from evaluator.verdict import Status

Side = Callable[[Exercise], Awaitable[bool]]
SIDES = ("stock", "ours")
FRESH = GradeOptions(use_cache=False)


@dataclass(frozen=True)
class Timing:
    wall: float
    seconds: dict[str, float]
    failed: list[str]
    own_cpu: float
    """Of this process, for all exercises."""

    def __add__(self, other: "Timing") -> "Timing":
        return Timing(
            self.wall + other.wall,
            self.seconds | other.seconds,
            self.failed + other.failed,
            self.own_cpu + other.own_cpu,
        )

    def of(self, language: str) -> list[float]:
        return [value for name, value in self.seconds.items() if name.startswith(f"{language}/")]


def unseen(exercise: Exercise) -> Files:
    comment = f"\n{'#' if exercise.language == 'python' else '//'} {uuid.uuid4()}\n"
    return {path: text + comment for path, text in (exercise.reference or {}).items()}


async def by_stock(stock: Stock, exercise: Exercise) -> bool:
    return await asyncio.to_thread(stock.passes, for_reference(exercise), unseen(exercise))


async def by_us(grader: Grader, exercise: Exercise) -> bool:
    return (
        await grader.grade(exercise, unseen(exercise), FRESH, as_reference=True)
    ).status is Status.PASSED


async def timed(side: Side, exercises: Sequence[Exercise], jobs: int) -> Timing:
    slots = asyncio.Semaphore(jobs)
    seconds: dict[str, float] = {}
    failed = []

    async def one(exercise: Exercise) -> None:
        async with slots:
            began = time.monotonic()
            if not await side(exercise):
                failed.append(exercise.id)
            seconds[exercise.id] = time.monotonic() - began

    began, cpu = time.monotonic(), time.process_time()
    await asyncio.gather(*map(one, exercises))
    return Timing(time.monotonic() - began, seconds, failed, time.process_time() - cpu)


async def measure(exercises: Sequence[Exercise], stock: Stock, jobs: int) -> dict[str, Timing]:
    grader = Grader(jobs)
    ours, theirs = partial(by_us, grader), partial(by_stock, stock)
    groups = [list(group) for _, group in groupby(exercises, lambda each: each.language)]
    firsts = [group[0] for group in groups]
    found = {"ours_first": await timed(ours, firsts, 1)}
    # Untimed: every exercise's packages and expected tests, Gradle's daemons, built crates.
    await asyncio.gather(*(grader.grade(each, {}, GradeOptions()) for each in exercises))
    for exercise in exercises:
        stock.prepare(for_reference(exercise))
    found["stock_first"] = await timed(theirs, firsts, 1)
    sides = {"stock": theirs, "ours": ours}
    found |= dict.fromkeys(sides, Timing(0, {}, [], 0))
    for group in groups:
        print(f"Timing {group[0].language} ...", file=sys.stderr)
        for side in sides.values():
            await timed(side, warming(group, jobs), jobs)
        batches = math.ceil(len(group) / (8 * jobs))
        for turn in range(batches):
            for name in reversed(SIDES) if turn % 2 else SIDES:
                found[name] += await timed(sides[name], group[turn::batches], jobs)
    return found


def warming(exercises: Sequence[Exercise], jobs: int) -> list[Exercise]:
    """Those that fill the stock commands' caches. CMake keeps none."""
    chosen = [each for each in exercises if _has_packages(for_reference(each))]
    for language, group in groupby(exercises, lambda each: each.language):
        chosen += list(group)[-3 * jobs :] if language != "cpp" else []
    return chosen


def _has_packages(exercise: Exercise) -> bool:
    crates = exercise.support.get("Cargo.toml", b"").partition(b"[dependencies]")[2]
    jars = b" implementation" in exercise.support.get("build.gradle", b"")
    return jars or b"=" in crates.partition(b"\n[")[0]


def by_language(found: dict[str, Timing]) -> dict[str, dict[str, float]]:
    rows = {}
    for language in (each for each in COMMANDS if found["ours"].of(each)):
        row: dict[str, float] = {}
        for name, reduce in (("median", statistics.median), ("sum", sum)):
            stock, ours = (reduce(found[side].of(language)) for side in SIDES)
            row |= {f"stock_{name}": stock, f"ours_{name}": ours, f"{name}_ratio": stock / ours}
        rows[language] = row | {f"{s}_first": found[f"{s}_first"].of(language)[0] for s in SIDES}
    return rows


def show(found: dict[str, Timing]) -> None:
    rows = by_language(found)
    print("seconds   ", *(f"{name:>12}" for name in next(iter(rows.values()))))
    for language, row in rows.items():
        print(f"{language:<10}", *(f"{value:12.2f}" for value in row.values()))
    stock, ours = (found[side].wall for side in SIDES)
    print(f"Wall time: stock {stock:.1f} s, ours {ours:.1f} s, {stock / ours:.1f} times as fast.")
    cpu = found["ours"].own_cpu / len(found["ours"].seconds)
    print(f"The evaluator's own CPU: {cpu * 1000:.0f} ms an exercise.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--language", action="append", default=[])
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--cold", action="store_true", help="start from an empty EVALUATOR_CACHE")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    chosen = select(load_suite(options.suite), options.language)
    usable = [e for e in chosen if e.reference and e.language in COMMANDS and not e.verbatim]
    if not usable:
        sys.exit("No exercise of this suite has both a reference and a stock command.")
    with tempfile.TemporaryDirectory() as empty:
        if options.cold:
            os.environ["EVALUATOR_CACHE"] = empty
        with stock_commands(ToolchainResolver()) as stock:
            found = asyncio.run(measure(usable, stock, options.jobs))
    if options.json:
        summary = {
            "speedup": found["stock"].wall / found["ours"].wall,
            "languages": by_language(found),
        }
        print(json.dumps(summary | {side: asdict(found[side]) for side in SIDES}, indent=2))
    else:
        show(found)
    failed = [f"{side}: {name}" for side in SIDES for name in found[side].failed]
    print(*(f"failed by {each}\n" for each in failed), sep="", end="", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except EvaluatorError as error:
        sys.exit(str(error))
