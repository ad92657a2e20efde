"""Counts the honest solutions that a flag would reject. It runs no test.

    python benchmarks/flags.py [--polyglot SUITE --solutions CLONE] [--commits N] [REPOSITORY...]

Honest solutions are a real model's recorded passes of Polyglot (CLONE is as for
real_solutions.py), Polyglot's references held against those or no reference, and the last N
commits of each repository that change source and tests, also against none.
Exits with 1 if 1 % are rejected.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from real_solutions import real_solutions

from evaluator.exercise import Exercise, Files
from evaluator.grading.flags import find_flags, rejecting
from evaluator.languages import detect_project
from evaluator.mining.repository import Repository
from evaluator.runners.project import FileRole
from evaluator.suites import load_suite

Honest = Iterator[tuple[Exercise, Files]]


def commits(folder: str) -> Honest:
    repository = Repository(folder, None)
    today = detect_project(repository.files(repository.tip.id))
    for commit in repository.history().values():
        paths = repository.changed_paths(commit) if len(commit.parents) == 1 else []
        if {FileRole.SOURCE, FileRole.TEST} <= set(map(today.role, paths)):
            before, after = (type(today)(repository.files(c)) for c in (*commit.parents, commit.id))
            changed = [path for path in paths if path in after.source]
            stub, files = (
                {path: each.source.get(path, b"").decode(errors="replace") for path in changed}
                for each in (before, after)
            )
            name, message = f"{today.language}/{commit.id[:12]}", repository.messages(commit)[0]
            rest = {p: data for p, data in before.source.items() if p not in stub}
            yield (
                Exercise(name, today.runner, message, stub, after.tests, rest, repo_task=True),
                files,
            )


def rejected(name: str, solutions: Honest, told: bool = False) -> tuple[int, int]:
    total, refused, advised = 0, 0, Counter[str]()
    for exercise, files in solutions:
        revealed = b"\n".join(exercise.tests.values()).decode(errors="replace") if told else ""
        flags = find_flags(exercise, files, revealed)
        total += 1
        if certain := rejecting(flags):
            refused += 1
            print(f"  {exercise.id}: {certain[0]}", flush=True)
        advised.update({flag.name for flag in flags if flag not in certain})
    print(f"{name}: {refused} of {total} rejected; advice: {dict(advised)}", flush=True)
    return refused, total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="*")
    parser.add_argument("--polyglot")
    parser.add_argument("--solutions", type=Path)
    parser.add_argument("--commits", type=int, default=50)
    arguments = parser.parse_args()
    sets = {each: islice(commits(each), arguments.commits) for each in arguments.repositories}
    counts = [rejected(name, solutions) for name, solutions in sets.items()]
    if arguments.polyglot:
        exercises = load_suite(arguments.polyglot).exercises
        bare = ((replace(each, reference=None), each.reference or {}) for each in exercises)
        counts.append(rejected("Polyglot's references", bare))
        if arguments.solutions:
            real = real_solutions(exercises, arguments.solutions)
            passes = [(each.exercise, each.files) for each in real if each.passed]
            counts.append(rejected("A model's solutions", iter(passes)))
            # The references now play solvers who were shown every test.
            swapped = ((replace(e, reference=files), e.reference or {}) for e, files in passes)
            counts.append(rejected("References, held against those", swapped, told=True))
    refused, total = map(sum, zip((0, 0), *counts, strict=True))
    print(f"In all: {refused} of {total} rejected")
    return int(100 * refused >= total)


if __name__ == "__main__":
    sys.exit(main())
