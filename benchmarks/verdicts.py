"""Checks that the evaluator and the stock commands agree on what passes.

    python benchmarks/verdicts.py SUITE [--language L]... [--mutants 24] [--no-stubs] [--real CLONE]

Grades every stub, and for each language a seeded sample of references with one fault put in.
`--real` adds the solutions of `real_solutions.py`. (`grading.py` covers the references themselves.)
Exits with 1 if a verdict differs, unless that is meant.
"""

import argparse
import asyncio
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from real_solutions import real_solutions
from stock import Stock, stock_commands

from evaluator.exercise import Exercise, Files
from evaluator.grading import Grader
from evaluator.grading.jobs import for_reference
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite, select
from evaluator.toolchains import ToolchainResolver
from evaluator.verdict import Status

SECONDS = 60
FAULTS = {
    "flipped comparison": (r" ==(=?) ", r" !=\1 "),
    "off by one": (r" ([<>]) ", r" \1= "),
    "wrong value": (r"(?<=[ (])[1-9](?=[;,)\s])", "0"),
    "overflow": (r"(?<= [+*] )\d(?=[;,)\s])", "2147483647"),
    "unknown name": (r"(?<=return )(?=[a-z])", "no_such_"),
    "syntax error": (r"\)(?=[;:]?$)", ""),
    "unused variable": (r"\) (?:const )?\{$", r"\g<0> int unused;"),
    "missing include": (r"^#include <.*", ""),
    "doubled commas": (r"(?<=:expr),\)\+", " $(,)+)+"),
}
ONLY_IN = {"unused variable": "cpp"}

Sample = tuple[Exercise, str, Files]


def mutants(exercises: Sequence[Exercise], count: int) -> Iterator[Sample]:
    """The faults take turns, so that each is tried wherever it fits."""
    chance = random.Random(0)
    found = [list(_with_fault(exercises, fault, chance)) for fault in FAULTS]
    rounds = (each[turn] for turn in range(count) for each in found if turn < len(each))
    yield from list(rounds)[:count]


def _with_fault(
    exercises: Sequence[Exercise], fault: str, chance: random.Random
) -> Iterator[Sample]:
    pattern, replacement = FAULTS[fault]
    for exercise in chance.sample(list(exercises), len(exercises)):
        files = exercise.reference or {}
        places = [(p, m) for p, text in files.items() for m in re.finditer(pattern, text, re.M)]
        if places and ONLY_IN.get(fault, exercise.language) == exercise.language:
            path, match = chance.choice(places)
            text = (
                match.string[: match.start()]
                + match.expand(replacement)
                + match.string[match.end() :]
            )
            yield for_reference(exercise), fault, {**files, path: text}


def is_meant(exercise: Exercise, kind: str, files: Files, ours: Status) -> bool:
    """A fault in a reference's own unit tests, which we don't run, or one that makes the trees of
    `java/pov` equal everything."""
    if kind not in FAULTS:
        return False
    if ours is not Status.PASSED:
        return ours is Status.TAMPERED and exercise.id == "java/pov"
    [(faulty, sound)] = (
        (files[path], text)
        for path, text in (exercise.reference or {}).items()
        if files[path] != text
    )
    return faulty.partition("#[cfg(test)]")[0] == sound.partition("#[cfg(test)]")[0]


async def differences(samples: Sequence[Sample], stock: Stock) -> int:
    grader, slots = Grader(), asyncio.Semaphore(len(os.sched_getaffinity(0)))
    counts: Counter[tuple[str, str, bool]] = Counter()

    async def one(exercise: Exercise, kind: str, files: Files) -> bool:
        async with slots:
            verdict = await grader.grade(exercise, files, GradeOptions(SECONDS, use_cache=False))
            stock.prepare(exercise)
            passes = await asyncio.to_thread(stock.passes, exercise, files, SECONDS)
        same = passes == (verdict.status is Status.PASSED)
        counts["mutant" if kind in FAULTS else kind, verdict.status, same] += 1
        if not same:
            print(
                f"{exercise.id}, {kind}: ours {verdict.status}, stock passes: {passes}", flush=True
            )
        return not (same or is_meant(exercise, kind, files, verdict.status))

    differing = sum(await asyncio.gather(*(one(*sample) for sample in samples)))
    for (kind, status, same), count in sorted(counts.items()):
        print(f"{count:4} {kind:7} {status:14} {'same' if same else 'DIFFERENT'}")
    return differing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--language", action="append", default=[])
    parser.add_argument("--mutants", type=int, default=24, help="for each language")
    parser.add_argument("--no-stubs", action="store_true")
    parser.add_argument("--real", type=Path, metavar="CLONE")
    options = parser.parse_args()
    exercises = select(load_suite(options.suite), options.language)
    samples: list[Sample] = [] if options.no_stubs else [(e, "stub", e.stub) for e in exercises]
    if options.real:
        samples += [(s.exercise, "real", s.files) for s in real_solutions(exercises, options.real)]
    for language in sorted({each.language for each in exercises}):
        samples += mutants(
            [each for each in exercises if each.language == language], options.mutants
        )
    with stock_commands(ToolchainResolver()) as stock:
        return 1 if asyncio.run(differences(samples, stock)) else 0


if __name__ == "__main__":
    sys.exit(main())
