"""Measures the service around the tests: overlap, scale, its own CPU, and start-up.

    python benchmarks/service.py [--trials 20000]

The runs' verdicts are cached, so that no toolchain runs while the clock does. The large runs use
the `reference` baseline, which goes through the same prompts, edits, git and store as a model.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from evaluator_client import Client, v1
from large_file import write_tasks

from evaluator.edits import write_change
from evaluator.suites import load_suite, select

sys.path.append(str(Path(__file__).parent.parent))
from tests.scripted_model import ScriptedModel

EXERCISE = "python/clamp"
THINKING_SECONDS, CALLS_AT_ONCE, SLOW_TRIALS = 5, 100, 500


@contextmanager
def listening() -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "evaluator", "serve", "--listen", "127.0.0.1:0"]
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "EVALUATOR_HOME": home}
        pipes = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            command, env=env, stdout=pipes[0], stderr=pipes[1], text=True
        ) as server:
            try:
                assert server.stdout
                yield server.stdout.readline().split()[-1], psutil.Process(server.pid)
            finally:
                server.terminate()


@contextmanager
def service() -> Iterator[tuple[Client, psutil.Process]]:
    with listening() as (address, server), Client(address) as client:
        yield client, server


def timed(
    client: Client, server: psutil.Process, url: str | None, trials: int
) -> tuple[float, float]:
    """Wall seconds in all, and CPU seconds for each trial, git's included."""
    spec = v1.RunSpec(
        selection=v1.Selection(exercises=[EXERCISE]),
        model=v1.ModelOptions(model="openai/scripted" if url else "reference", api_base=url),
        pace=v1.Pace(concurrency=CALLS_AT_ONCE),
        samples=trials,
    )
    began, cpu = time.monotonic(), sum(server.cpu_times()[:4])
    run = client.wait(client.create_run(spec).id)
    if run.summary.solved != trials:
        sys.exit(f"Only {run.summary.solved} of {trials} trials were solved. {run.error}")
    return time.monotonic() - began, (sum(server.cpu_times()[:4]) - cpu) / trials


def large_suite_over_small(client: Client) -> float:
    """The time of a `GradeReply` whose tests run, on 10,000 tasks and on 10, in turns for 25 s."""
    seconds = {10: 0.0, 10_000: 0.0}

    def call(suite: Path) -> float:
        reply = f"```python\ndef add(x):\n    return x + 1  # {time.time()}\n```"
        request = v1.GradeReplyRequest(suite=str(suite), exercise="python/Add-1", reply=reply)
        began = time.monotonic()
        if client.grade_reply(request).verdict.status != v1.VERDICT_STATUS_PASSED:
            sys.exit("A right reply did not pass.")
        return time.monotonic() - began

    with tempfile.TemporaryDirectory() as folder:
        suites = {count: write_tasks(Path(folder, f"{count}.jsonl"), count) for count in seconds}
        for suite in suites.values():
            call(suite)
        while sum(seconds.values()) < 25:
            for count, suite in suites.items():
                seconds[count] += call(suite)
    return seconds[10_000] / seconds[10]


def start_up() -> float:
    def seconds(*words: str) -> float:
        began = time.monotonic()
        subprocess.run([sys.executable, *words], stdout=subprocess.DEVNULL, check=True)
        return time.monotonic() - began

    return statistics.median(
        seconds("-m", "evaluator", "--help") / seconds("-c", "import grpc") for _ in range(11)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20_000, help="compared with a tenth as many")
    many = parser.parse_args().trials
    (exercise,) = select(load_suite("starter"), exercises=[EXERCISE])
    reply = write_change(exercise.stub, exercise.reference or {}, "diff")

    def slowly(_: object) -> str:
        time.sleep(THINKING_SECONDS)
        return reply

    with (
        service() as served,
        ScriptedModel(lambda _: reply) as quick,
        ScriptedModel(slowly) as slow,
    ):
        timed(*served, quick.url, CALLS_AT_ONCE)
        overlapped, cpu = timed(*served, slow.url, SLOW_TRIALS)
        (small, _), (large, _) = (timed(*served, None, n) for n in (many // 10, many))
        by_suite_size = large_suite_over_small(served[0])
        status = Path(f"/proc/{served[1].pid}/status").read_text()
    figures = {
        "slow_model_over_ideal": overlapped / (SLOW_TRIALS / CALLS_AT_ONCE * THINKING_SECONDS),
        "time_per_trial_large_over_small": large / small / 10,
        "grade_reply_large_suite_over_small": by_suite_size,
        "cpu_ms_per_attempt": cpu * 1000,
        "peak_mb": int(status.partition("VmHWM:")[2].split()[0]) / 1024,
        "help_over_import_grpc": start_up(),
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
