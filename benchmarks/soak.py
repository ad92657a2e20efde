"""Keeps a server under load while it is killed and its cache is pruned and deleted.

    python benchmarks/soak.py [--clients 50] [--gradings 20000] [--kills 100]

Every client asks for verdicts whose right value it knows. One reply in four has never been seen,
so its tests really run. A stored run is at work throughout. The kills fall in the first half, so
that one process serves the second, in which its memory should stay flat. Exits with 1 on a fault.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import psutil
from evaluator_client import Client, ServiceError, v1

sys.path.append(str(Path(__file__).parent.parent))
from tests.product import COMMAND, free_address

EXERCISE = "python/clamp"
RIGHT = """def clamp(value, low, high):
    if low > high:
        raise ValueError("empty range")
    return max(low, min(value, high))
"""
WRONG = RIGHT.replace("max(low", "min(low")
NAMED_REFUSALS = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)


class Soak:
    def __init__(self, folder: Path, gradings: int) -> None:
        self.address, self.cache, self.total = free_address(), folder / "cache", gradings
        places = {"EVALUATOR_HOME": str(folder / "home"), "EVALUATOR_CACHE": str(self.cache)}
        self.env = {**os.environ, **places}
        self.counts: Counter[str] = Counter()
        self.lock = threading.Lock()
        self.start()

    def start(self) -> None:
        command = [*COMMAND, "serve", "--listen", self.address]
        self.server = subprocess.Popen(
            command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert self.server.stdout and self.server.stdout.readline()

    def stop(self) -> None:
        with self.server:
            self.server.kill()

    def count(self, name: str) -> None:
        with self.lock:
            self.counts[name] += 1

    def client(self, numbers: range) -> None:
        with Client(self.address) as client:
            for number in numbers:
                code = RIGHT if number % 2 else WRONG
                text = code + (f"# {number}\n" if number % 8 < 2 else "")
                request = v1.GradeReplyRequest(exercise=EXERCISE, solution={"clamp.py": text})
                wanted = v1.VERDICT_STATUS_PASSED if code is RIGHT else v1.VERDICT_STATUS_FAILED
                while not (graded := self.grade(client, request)):
                    time.sleep(0.2)
                self.count("graded")
                if graded.verdict.status != wanted:
                    self.count(
                        f"FAULT: wrong verdict {v1.VerdictStatus.Name(graded.verdict.status)}"
                    )

    def grade(self, client: Client, request: v1.GradeReplyRequest) -> v1.GradeReplyResponse | None:
        try:
            return client.grade_reply(request)
        except ServiceError as error:
            named = error.code in NAMED_REFUSALS
            self.count(error.code.name if named else f"FAULT: {error.code.name} {error}")
            return None

    def await_share(self, share: float) -> None:
        while self.counts["graded"] < share * self.total:
            time.sleep(0.02)

    def disturb(self, kills: int) -> None:
        chance = random.Random(0)
        for number in range(1, kills + 1):
            self.await_share(number / kills / 2)
            time.sleep(chance.random() / 10)
            if number % 10 == 3:
                shutil.rmtree(self.cache, ignore_errors=True)
                self.count("cache deleted")
            elif number % 10 == 8:
                prune = [*COMMAND, "cache", "--prune"]
                subprocess.run(prune, env=self.env, check=True, capture_output=True)
                self.count("cache pruned")
            if number % 5 == 3:
                self.await_share((number + 0.5) / kills / 2)  # The live server must recover.
            self.stop()
            self.start()
            self.count("kills")

    def sample(self, share: float) -> None:
        self.await_share(share)
        memory = psutil.Process(self.server.pid).memory_info().rss
        disk = subprocess.check_output(["du", "-sm", self.cache.parent], text=True).split()[0]
        print(f"At {share:.0%}: {memory / 1e6:.0f} MB of memory, {disk} MB of disk", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("clients", 50), ("gradings", 20_000), ("kills", 100)):
        parser.add_argument(f"--{name}", type=int, default=default)
    wanted, began = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(wanted.clients) as pool:
        soak, trials = Soak(Path(folder), wanted.gradings), wanted.gradings // 10
        try:
            with Client(soak.address) as client:
                spec = v1.RunSpec(selection=v1.Selection(exercises=[EXERCISE]), samples=trials)
                run = client.create_run(spec)
                shares = (range(n, wanted.gradings, wanted.clients) for n in range(wanted.clients))
                clients = [pool.submit(soak.client, share) for share in shares]
                soak.disturb(wanted.kills)
                for share in (0.6, 0.8, 1.0):
                    soak.sample(share)
                for each in clients:
                    each.result()
                if (solved := client.wait(run.id).summary.solved) != trials:
                    soak.count(f"FAULT: the run solved {solved} of {trials}")
        finally:
            soak.stop()
    print(*(f"{count:6} {name}" for name, count in soak.counts.items()), sep="\n")
    print(f"The run solved {solved} of {trials}. It took {time.monotonic() - began:.0f} s.")
    sys.exit(any(name.startswith("FAULT") for name in soak.counts))


if __name__ == "__main__":
    main()
