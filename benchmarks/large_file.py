"""How soon a large JSON Lines file gives its first result.

    python benchmarks/large_file.py [--tasks 100000] [--rounds 3]

Compares `run` and `validate` on that file with the time that Python takes to parse it, and with the
same call on a file of one task. Each of the three counts with its quickest round, on new files.
The service is running already. The target is 3 parses or fewer.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

from evaluator_client import Client, v1

from evaluator.service.in_process import local_service
from evaluator.service.server import ServerOptions


def write_tasks(path: Path, count: int) -> Path:
    """About the size of HumanEval's: 1.3 KB each. No two runs share a verdict."""
    words = f"Adds a number to its argument, as of {time.time()}. " * 9
    with path.open("w") as file:
        for n in range(count):
            asserts = "".join(f"    assert candidate({i}) == {i + n}\n" for i in range(18))
            task = {
                "task_id": f"Add/{n}",
                "prompt": f'def add(x):\n    """{words}"""\n',
                "entry_point": "add",
                "canonical_solution": f"    return x + {n}\n",
                "test": f"def check(candidate):\n{asserts}",
            }
            print(json.dumps(task), file=file)
    return path


def parse(path: Path) -> float:
    began = time.monotonic()
    with path.open() as file:
        _ = [json.loads(line) for line in file]
    return time.monotonic() - began


def first_trial(client: Client, path: Path) -> float:
    began = time.monotonic()
    model = v1.ModelOptions(model="reference")
    spec = v1.RunSpec(selection=v1.Selection(suite=str(path)), model=model)
    run = client.create_run(spec)
    while not client.get_run(run.id).summary.solved:
        time.sleep(0.02)
    took = time.monotonic() - began
    client.cancel_run(run.id)
    client.wait(run.id)
    return took


def first_validation(client: Client, path: Path) -> float:
    began = time.monotonic()
    request = v1.ValidateExercisesRequest(selection=v1.Selection(suite=str(path)))
    next(event for event in client.validate_exercises(request) if event.HasField("validation"))
    return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    calls: dict[str, Callable[[Client, Path], float]] = {
        "run": first_trial,
        "validate": first_validation,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with local_service(ServerOptions(folder / "home")) as address, Client(address) as client:
            first_trial(client, write_tasks(folder / "warm.jsonl", 1))
            for command, call in calls.items():
                rounds = []
                for _ in range(options.rounds):
                    one = call(client, write_tasks(folder / "one.jsonl", 1))
                    large = write_tasks(folder / "large.jsonl", options.tasks)
                    rounds.append((one, parse(large), call(client, large)))
                one, parsing, took = map(min, zip(*rounds, strict=True))
                print(
                    f"{command}: first result after {took:.2f} s; one task {one:.2f} s; "
                    f"parsing {parsing:.2f} s; that is {(took - one) / parsing:.1f} parses"
                )


if __name__ == "__main__":
    main()
