"""Shows what it costs to have each paid reply on the disk before it is used.

    python benchmarks/durability.py [--trials N] [--folder DIR]

It stores the same trials as a model's, whose replies wait for the disk, and as a baseline's, whose
replies don't. The folder should be on the disk that EVALUATOR_HOME is on.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from evaluator.analysis.rates import score
from evaluator.analysis.results import TrialRecord
from evaluator.attempt import Attempt, Message, Outcome, Reply
from evaluator.spec import ModelOptions, RunSpec
from evaluator.store import Run, State, Store
from evaluator.store.requests import Request
from evaluator.verdict import Status, Verdict

REPLY = Attempt(1, 0, (Message("user", "task " * 1000),), Reply("code " * 500))


async def milliseconds(model: str, count: int, home: Path) -> tuple[float, float]:
    """Of wall time and of CPU, for each trial."""
    spec = RunSpec(model=ModelOptions(model))
    trials = [TrialRecord(f"python/{number}") for number in range(count)]
    run = Run("a", spec, State.QUEUED, {}, *score((), spec.trial), datetime.now(UTC))
    with closing(Store(home)) as store:
        planned = {trials[0]: [each.exercise for each in trials]}
        run = await store.runs.create(run, planned, Request(None, ""), adoptable=False)
        wall, cpu = time.monotonic(), time.process_time()
        for trial in trials:
            await store.trials.record(run, trial, REPLY)
            judged = replace(REPLY, verdict=Verdict(Status.PASSED))
            await store.trials.end(run, [(replace(trial, outcome=Outcome.SOLVED), judged)])
        return (time.monotonic() - wall) / count * 1000, (time.process_time() - cpu) / count * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--folder", default=".")
    options = parser.parse_args()
    walls = []
    for name, model in (("not waiting", "reference"), ("durable", "openai/model")):
        with tempfile.TemporaryDirectory(dir=options.folder) as home:
            wall, cpu = asyncio.run(milliseconds(model, options.trials, Path(home).resolve()))
        walls.append(wall)
        print(f"{name:12} {wall:6.2f} ms a trial, {cpu:.2f} ms of CPU")
    print(f"ratio        {walls[1] / walls[0]:6.2f}")


if __name__ == "__main__":
    main()
