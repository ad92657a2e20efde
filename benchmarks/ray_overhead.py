"""Grades the same references with and without Ray, at the same core count, and compares the times.

    python benchmarks/ray_overhead.py [--language python]... [--gradings 24] [--rounds 4] [--json]

No verdict is reused. After a warm-up the two sides take turns, in alternating order. Ray is started
anew for each of its turns and is gone during the other side's, so that what its processes use
when idle counts against Ray alone. The overhead is the median of the rounds' ratios, without the
start. Exits with 1 at 10 % or more.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import sys
import time
from collections.abc import Sequence
from typing import Any

from evaluator.exercise import Exercise
from evaluator.grading import Grader
from evaluator.grading.local import core_count
from evaluator.grading.ray import connect
from evaluator.sandbox import SandboxChoice
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite
from evaluator.verdict import Status

FRESH = GradeOptions(use_cache=False)
MOST_OVERHEAD = 0.10


async def timed(grader: Grader, exercises: Sequence[Exercise]) -> float:
    began = time.perf_counter()
    verdicts = await asyncio.gather(*(grader.grade(e, e.reference or {}, FRESH) for e in exercises))
    if any(verdict.status is not Status.PASSED or verdict.cached for verdict in verdicts):
        sys.exit("A reference failed, or its verdict was reused.")
    return time.perf_counter() - began


async def measure(
    exercises: Sequence[Exercise], gradings: int, rounds: int, cores: int
) -> dict[str, Any]:
    batch = list(itertools.islice(itertools.cycle(exercises), gradings))
    seconds: dict[str, list[float]] = {"local": [], "ray": []}
    starts = []
    for turn in range(rounds):
        for side in sorted(seconds, reverse=bool(turn % 2)):
            began = time.perf_counter()
            workers = (
                await connect("local", SandboxChoice.AUTO, None, cores) if side == "ray" else None
            )
            grader = Grader(cores, backend=workers)
            try:
                await grader.prepare([])
                if workers:
                    starts.append(time.perf_counter() - began)
                await timed(grader, batch[: len(exercises)])
                seconds[side].append(await timed(grader, batch))
            finally:
                await grader.close()
    ratios = [ray / local for ray, local in zip(seconds["ray"], seconds["local"], strict=True)]
    return {
        "cores": cores,
        "languages": sorted({exercise.language for exercise in batch}),
        "gradings": gradings,
        "ray_start_seconds": statistics.median(starts),
        "seconds": seconds,
        "core_seconds_per_grading": {
            side: statistics.median(times) * cores / gradings for side, times in seconds.items()
        },
        "overhead_by_round": [ratio - 1 for ratio in ratios],
        "overhead": statistics.median(ratios) - 1,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--suite", default="starter")
    parser.add_argument("--language", action="append", help="default: all of the suite's")
    parser.add_argument("--gradings", type=int, default=24, help="for each side in each round")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=core_count())
    parser.add_argument("--json", action="store_true")
    asked = parser.parse_args()
    exercises = [
        exercise
        for exercise in load_suite(asked.suite).exercises
        if exercise.reference and exercise.language in (asked.language or [exercise.language])
    ]
    if not exercises or min(asked.gradings, asked.rounds, asked.jobs) < 1:
        parser.error("there is nothing to grade")
    result = asyncio.run(measure(exercises, asked.gradings, asked.rounds, asked.jobs))
    if asked.json:
        print(json.dumps(result, indent=2))
    else:
        for side, each in result["core_seconds_per_grading"].items():
            print(f"{side:5}  {each:.3f} core-seconds a grading")
        rounds = ", ".join(f"{each:+.1%}" for each in result["overhead_by_round"])
        print(f"overhead {result['overhead']:+.1%} on {result['cores']} cores (rounds: {rounds})")
        print(f"starting Ray took {result['ray_start_seconds']:.1f} s, once")
    sys.exit(result["overhead"] >= MOST_OVERHEAD)


if __name__ == "__main__":
    main()
