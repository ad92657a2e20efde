"""Grades correct replies among replies that spin, beside outside load, through one service.

    python benchmarks/busy_machine.py [--replies 100] [--callers 8] [--hogs 2] [--limit 10]

There are `--replies` of each kind, shared among the callers. Each exercise has a test that
computes for 30 % of its own deadline of 1 s. Meanwhile a new caller sends one correct reply to a
quick exercise every 5 s. Exits with 1 if a correct reply fails, a loop gets anything but
`timeout`, or a new caller waits for 5 s.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

from evaluator_client import Client, v1
from service import listening

from evaluator.exercise import Exercise
from evaluator.suites import load_suite
from evaluator.suites.sources import bundle

TESTS = {
    "python": """import time, unittest, clamp
class Deadline(unittest.TestCase):
    def test_in_time(self):
        began, used = time.monotonic(), time.process_time()
        while time.process_time() - used < 0.3: pass
        self.assertEqual(clamp.clamp(9, 1, 5), 5)
        self.assertLess(time.monotonic() - began, 1)
""",
    "javascript": """import { clamp } from './clamp';
test('in time', () => {
  const began = Date.now(), used = process.cpuUsage();
  for (let t = { user: 0, system: 0 }; t.user + t.system < 3e5; ) t = process.cpuUsage(used);
  expect(clamp(9, 1, 5)).toBe(5);
  expect(Date.now() - began).toBeLessThan(1000);
});
""",
    "go": """package clamp
import ("syscall"; "testing"; "time")
func used() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(0, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}
func TestInTime(t *testing.T) {
	done := make(chan bool)
	go func() { for end := used() + 3e8; used() < end; {}; Clamp(9, 1, 5); done <- true }()
	select {
	case <-done:
	case <-time.After(time.Second): t.Fatal("no answer")
	}
}
""",
}
LOOPS = {"python": "while True: pass", "javascript": "for (;;);", "go": "func init() { for {} }"}
MOST_WAIT = 5


def write_suite(folder: Path) -> Sequence[Exercise]:
    for each in load_suite("starter").exercises:
        if each.name == "clamp" and each.language in TESTS:
            inside = f"{each.language}/exercises/practice/clamp"
            copy = shutil.copytree(bundle() / "starter" / inside, folder / inside)
            [test] = each.tests
            (copy / test).write_text(TESTS[each.language])
    return load_suite(str(folder)).exercises


def request(suite: str, exercise: Exercise, spins: bool, limit: float) -> v1.GradeReplyRequest:
    comment = f"{'#' if exercise.language == 'python' else '//'} {uuid.uuid4()}"
    end = f"\n{LOOPS[exercise.language] if spins else ''}\n{comment}\n"
    return v1.GradeReplyRequest(
        suite=suite,
        exercise=exercise.id,
        solution={path: text + end for path, text in (exercise.reference or {}).items()},
        grading=v1.GradeOptions(test_timeout=limit),
        tag="loop" if spins else "correct",
        unordered=True,
    )


def status(verdict: v1.Verdict) -> str:
    return v1.VerdictStatus.Name(verdict.status).removeprefix("VERDICT_STATUS_").lower()


def call(address: str, requests: Sequence[v1.GradeReplyRequest]) -> Counter[tuple[str, str]]:
    """As a caller of its own."""
    with Client(address) as client:
        return Counter(
            (each.tag, "error" if each.error else status(each.verdict))
            for each in client.grade_replies(requests)
        )


@contextmanager
def outside_load(hogs: int) -> Iterator[None]:
    command = [sys.executable, "-c", "import os\np = os.getppid()\nwhile os.getppid() == p: pass"]
    running = [subprocess.Popen(command, start_new_session=True) for _ in range(hogs)]
    try:
        yield
    finally:
        for each in running:
            each.kill()
            each.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"replies": 100, "callers": 8, "hogs": 2, "limit": 10}.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    options = parser.parse_args()
    quick = next(each for each in load_suite("starter").exercises if each.id == "python/clamp")
    with tempfile.TemporaryDirectory() as suite, listening() as (address, _):
        exercises = write_suite(Path(suite))
        call(address, [request(suite, each, False, options.limit) for each in exercises])
        work = [
            request(suite, exercises[number % len(exercises)], spins, options.limit)
            for number in range(options.replies)
            for spins in (True, False)
        ]
        random.Random(0).shuffle(work)
        waits, results = [], Counter[tuple[str, str]]()
        with outside_load(options.hogs), ThreadPoolExecutor(options.callers) as pool:
            shares = (work[first :: options.callers] for first in range(options.callers))
            callers = [pool.submit(call, address, share) for share in shares]
            while wait(callers, 5).not_done:
                began = time.monotonic()
                results += call(address, [request("starter", quick, False, options.limit)])
                waits.append(time.monotonic() - began)
    results = sum((caller.result() for caller in callers), results)
    for (kind, verdict), count in sorted(results.items()):
        print(f"{kind}: {count} {verdict}")
    print(f"The longest wait of {len(waits)} new callers: {max(waits, default=0):.1f} s")
    right = {("correct", "passed"), ("correct", "error"), ("loop", "timeout")}
    return int(bool(results.keys() - right) or max(waits, default=0) >= MOST_WAIT)


if __name__ == "__main__":
    sys.exit(main())
