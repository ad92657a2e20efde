"""Holds a mined suite against its project: the time to grade a task, and the size on disk.

    python benchmarks/mining.py REPO SUITE --command "python -m pytest" [--tasks 5] [--rounds 3]

Mine 50 tasks into SUITE first. COMMAND is the project's own test command. It is timed in the
sandbox, with the same toolchain, flags and packages, after a run that warms its caches. Both sides
get a reference that has just been edited, and take turns. Each task counts with its quickest round.
It also times an edited stub with `fail_fast`, as a reward function grades it. Exits with 1 if
grading takes over 1.1 times as long, or the suite is over twice the size of the project's files.
"""

import argparse
import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evaluator.exercise import Exercise, Files
from evaluator.git_command import run_git
from evaluator.grading import Grader
from evaluator.grading.expectations import reference_limits
from evaluator.languages import RUNNERS
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite, select
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from evaluator.toolchains.host import CANNOT_EXECUTE
from evaluator.verdict import Status

MOST_TIME = 1.1
MOST_SIZE = 2
_NEW_LINES = {".py": "# {}\n", ".go": "var Unseen{} int\n"}
# Go would print its last results for the packages that the edit doesn't reach, and not test them.
_AS_AT_HOME = 'export GOFLAGS="$GOFLAGS -count=1"; unset PYTHONDONTWRITEBYTECODE'


def unseen(files: Files) -> Files:
    """No build cache has seen these files. Go would see through a comment, and not compile the
    packages that depend on them, as it must after a real edit."""
    return {
        path: text + _NEW_LINES.get(Path(path).suffix, "// {}\n").format(os.urandom(8).hex())
        for path, text in files.items()
    }


@contextmanager
def own_command(exercise: Exercise, command: str) -> Iterator[Callable[[], float]]:
    """Gives what times one run of it, in a checkout that stays."""
    resolver = ToolchainResolver()
    environment = BuildEnvironment(resolver)
    for_agent = RUNNERS[exercise.runner](exercise, environment).agent_environment()
    environment.mount(path=for_agent.path, env=for_agent.env)
    # The set-up is ours, so the shell keeps the time.
    script = f"{for_agent.setup}\n{_AS_AT_HOME}\ndate +%s.%N >.times\n"
    script += f"({command})\nc=$?\ndate +%s.%N >>.times\nexit $c"

    def seconds() -> float:
        sandbox.write(unseen(exercise.reference or {}))
        sandbox.renew_budget()
        done = sandbox.run("sh", "-c", script)
        if done.code in CANNOT_EXECUTE or (done.code and not exercise.left_out):
            sys.exit(f"{command} fails in {exercise.id}:\n{done.output[-2000:]}")
        start, end = map(float, sandbox.text(".times").split())
        return end - start

    with resolver.sandbox(environment.view, reference_limits(exercise), exercise.name) as sandbox:
        sandbox.write({f"{sandbox.root}/home/{p}": text for p, text in for_agent.files.items()})
        sandbox.write({**exercise.support, **exercise.tests})
        yield seconds


async def measure(exercise: Exercise, command: str, rounds: int) -> tuple[float, ...]:
    """The seconds of its own command, of a pass, and of a failure that may stop early."""
    grader, afresh = Grader(), GradeOptions(use_cache=False)

    async def graded(passes: bool) -> float:
        files = unseen((exercise.reference or {}) if passes else exercise.stub)
        start = time.monotonic()
        verdict = await grader.grade(exercise, files, afresh, fail_fast=not passes)
        if passes != (verdict.status is Status.PASSED):
            sys.exit(f"{exercise.id} unexpectedly gets {verdict.status}: {verdict.feedback}")
        return time.monotonic() - start

    await grader.validate(exercise, GradeOptions())
    await graded(False)
    with own_command(exercise.unmasked, command) as own:
        own()
        times = [(own(), await graded(True), await graded(False)) for _ in range(rounds)]
    return tuple(map(min, zip(*times, strict=True)))


def on_disk(paths: Iterable[Path]) -> int:
    return sum(path.lstat().st_blocks * 512 for path in paths if path.is_file())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--command", required=True)
    parser.add_argument("--tasks", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    suite = load_suite(str(arguments.suite))
    tracked = os.fsdecode(run_git(arguments.repository, "ls-files", "-z")).split("\0")
    project = on_disk(arguments.repository / path for path in tracked)
    size = on_disk(arguments.suite.rglob("*"))
    print(
        f"{len(suite.exercises)} tasks take {size >> 10} KiB, the project without .git "
        f"{project >> 10} KiB: {size / project:.2f} times"
    )
    own = ours = 0.0
    for exercise in select(suite, limit=arguments.tasks):
        theirs, graded, failed = asyncio.run(measure(exercise, arguments.command, arguments.rounds))
        print(
            f"{exercise.id}: graded in {graded:.2f} s, its own command {theirs:.2f} s, "
            f"a failure in {failed:.2f} s"
        )
        own, ours = own + theirs, ours + graded
    print(f"Grading takes {ours / own:.2f} times the project's own command")
    return int(ours > MOST_TIME * own or size > MOST_SIZE * project)


if __name__ == "__main__":
    sys.exit(main())
