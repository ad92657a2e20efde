"""Shows where the time of a grading goes: the sandbox, each program in it, and our own work.

    python benchmarks/steps.py SUITE [--language L]... [--limit N]

It grades references as `grading.py` does, but one at a time, and prints each step's median over a
language's exercises. Medians need not add up.
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from unittest.mock import patch

from grading import by_us

from evaluator.exercise import Exercise
from evaluator.grading import Grader
from evaluator.sandbox import Sandbox
from evaluator.suites import load_suite, select

Steps = defaultdict[str, float]


def program(sandbox: Sandbox, *words: str | Path) -> str:
    """A word such as `-c` or `-xc++` tells one use of a program from another."""
    name = Path(words[0]).name
    return " ".join([name, *(each for each in ("-c", "-xc++", "-fsyntax-only") if each in words)])


async def steps_of(grader: Grader, exercise: Exercise) -> Steps:
    steps: Steps = defaultdict(float)

    def timing(method: str, name: Callable[..., str]) -> Any:
        real = getattr(Sandbox, method)

        def timed(*arguments: Any, **options: Any) -> Any:
            began = time.monotonic()
            try:
                return real(*arguments, **options)
            finally:
                steps[name(*arguments)] += time.monotonic() - began

        return patch.object(Sandbox, method, timed)

    with (
        timing("__enter__", lambda *_: "starting the sandbox"),
        timing("run", program),
        timing("__exit__", lambda *_: "ending the sandbox"),
    ):
        began = time.monotonic()
        if not await by_us(grader, exercise):
            raise SystemExit(f"The reference of {exercise.id} does not pass.")
        whole = time.monotonic() - began
    steps.update({"our own work": whole - sum(steps.values()), "in all": whole})
    return steps


async def show(exercises: Sequence[Exercise]) -> None:
    grader = Grader()
    await asyncio.gather(*(by_us(grader, each) for each in exercises))
    for language, group in groupby(exercises, lambda each: each.language):
        found = [await steps_of(grader, each) for each in group]
        print(language)
        for name in dict.fromkeys(name for steps in found for name in steps):
            if median := statistics.median(steps.get(name, 0) for steps in found):
                print(f"{median * 1000:8.0f} ms  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--language", action="append", default=[])
    parser.add_argument("--limit", type=int)
    options = parser.parse_args()
    chosen = select(load_suite(options.suite), options.language, limit=options.limit)
    asyncio.run(show([each for each in chosen if each.reference]))


if __name__ == "__main__":
    main()
