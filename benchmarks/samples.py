"""Times a file of HumanEval samples: `evaluator run` against the `human-eval` package's command.

    python benchmarks/samples.py HumanEval.jsonl.gz --command PATH [--samples 3] [--rounds 3]

PATH is that package's `evaluate_functional_correctness`. It has no sandbox, so the samples are only
the canonical solutions, each with a comment of its own. Both commands are timed whole, on all
cores. Our first round starts from an empty cache, and so also checks each reference and stub. Our
own work is the CPU time of the command's process, with its start and without its children.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil


def write_samples(tasks: Path, path: Path, each: int) -> int:
    with gzip.open(tasks) as lines:
        samples = [
            {
                "task_id": row["task_id"],
                "completion": f"{row['canonical_solution']}# {uuid.uuid4()}",
            }
            for row in map(json.loads, lines)
            for _ in range(each)
        ]
    path.write_text("".join(f"{json.dumps(sample)}\n" for sample in samples))
    return len(samples)


def seconds(*command: str | Path) -> tuple[float, float]:
    """Its wall time, and its own process's CPU time."""
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        said = process.stdout.read().decode(errors="replace")
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        took, used = time.monotonic() - began, psutil.Process(process.pid).cpu_times()
    if process.returncode:
        sys.exit(f"{command[0]} failed:\n{said[-2000:]}")
    return took, used.user + used.system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--command", required=True)
    parser.add_argument("--samples", type=int, default=3, help="for each task")
    parser.add_argument("--rounds", type=int, default=3, help="after the first")
    parser.add_argument("--jobs", help="for `evaluator run`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(EVALUATOR_HOME=f"{folder}/home", EVALUATOR_CACHE=f"{folder}/cache")
        path, workers = Path(folder, "samples.jsonl"), len(os.sched_getaffinity(0))
        run = ["run", options.file, "--replies", path, "--attempts", "1", "--fail-under", "1"]
        run += ("--jobs", options.jobs) if options.jobs else ()
        flags = (f"--problem_file={options.file}", f"--n_workers={workers}")
        for number in range(options.rounds + 1):
            count = write_samples(options.file, path, options.samples)
            theirs, _ = seconds(options.command, path, *flags)
            ours, own = seconds(sys.executable, "-m", "evaluator", *run)
            print(
                f"{'warm' if number else 'first'}: {count} samples, human-eval {theirs:.1f} s, "
                f"ours {ours:.1f} s, {theirs / ours:.2f} times as fast, "
                f"{1000 * own / count:.1f} ms of our own work a sample",
                flush=True,
            )


if __name__ == "__main__":
    main()
