"""Measures the CPU time of `evaluator report`, with its service, on a store of many trials.

    python benchmarks/report.py [--runs 10] [--exercises 2000] [--samples 1] [--words 100]

`--words` sizes each prompt, reply and test output. About half of the trials have a retry.
"""

import argparse
import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from evaluator.store import Store

sys.path.append(str(Path(__file__).parent.parent))
from tests.analysis.made_runs import season


async def stored(home: Path, options: argparse.Namespace) -> list[str]:
    made = season(options.runs, options.exercises, options.words, options.samples)
    store = Store(home)
    try:
        return [run.id for run in await store.runs.add_bundled(made.bundled)]
    finally:
        store.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"runs": 10, "exercises": 2000, "samples": 1, "words": 100}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        run_ids = asyncio.run(stored(Path(home), options))
        command = [sys.executable, "-m", "evaluator", "report", *run_ids]
        subprocess.run(command, cwd=home, env={**os.environ, "EVALUATOR_HOME": home}, check=True)
        size = Path(home, "report.html").stat().st_size
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {
        "trials": options.runs * options.exercises * options.samples,
        "cpu_seconds": used.ru_utime + used.ru_stime,
        "peak_mb": used.ru_maxrss / 1024,
        "report_mb": size / 1e6,
    }
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
