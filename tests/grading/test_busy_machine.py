"""Load never decides a verdict, and a solution cannot pass off its failure as load."""

import asyncio
import os
import signal
import subprocess
import threading
import uuid
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from evaluator.errors import BusyMachineError
from evaluator.grading import Grader, dispatcher, sharing
from evaluator.grading.doubts import may_depend_on_time
from evaluator.grading.jobs import Job, RawResult, Turn
from evaluator.grading.local import LocalBackend
from evaluator.limits import Limits
from evaluator.sandbox import SandboxChoice
from evaluator.sandbox.processes import descendants
from evaluator.spec import GradeOptions
from evaluator.toolchains import ToolchainResolver
from evaluator.verdict import Case, CaseOutcome, Status
from tests.product import eventually, starter

pytestmark = pytest.mark.toolchain

FRESH = GradeOptions(use_cache=False)
TESTS = b"""
import time, unittest, clamp
class Work(unittest.TestCase):
    def test_is_right_and_prompt(self):
        began = time.monotonic()
        self.assertEqual(clamp.work(), 1)
        self.assertLess(time.monotonic() - began, 1)
"""
BURN = "from time import process_time as t; end = t() + {}\nwhile t() < end: pass"


def solution(body="", result=1):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return {"clamp.py": f"def work():\n{lines}    return {result}  # {uuid.uuid4()}\n"}


EXERCISE = replace(
    starter(), tests={"clamp_test.py": TESTS}, stub=solution(result=0), reference=solution()
)


class Recording(LocalBackend):
    def __init__(self, sandbox=SandboxChoice.AUTO, slots=2):
        super().__init__(ToolchainResolver(sandbox), slots)
        self.turns = []

    async def run(self, job):
        self.turns.append(job.schedule.turn)
        return await super().run(job)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(sharing, "QUIET_WAIT_SECONDS", 0)
    monkeypatch.setattr("evaluator.grading.expectations.runs_to_trust", lambda *_: 1)


@pytest.fixture(params=[SandboxChoice.BUBBLEWRAP, SandboxChoice.LANDLOCK])
def workers(request):
    return Recording(request.param)


async def ready(workers):
    grader = Grader(backend=workers)
    assert (await grader.validate(EXERCISE, GradeOptions())).status == "ok"
    workers.turns.clear()
    return grader


def named(name):
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_text().strip() == name:
                yield pid


@contextmanager
def paused_from_outside(times, seconds=1.2):
    """Gives code whose process is stopped for a while, on its first few runs."""
    name, done = uuid.uuid4().hex[:15], threading.Event()

    def pause():
        seen = set()
        while len(seen) < times and not done.wait(0.02):
            for pid in set(named(name)) - seen:
                seen.add(pid)
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)
                    done.wait(seconds)
                    os.kill(pid, signal.SIGCONT)

    thread = threading.Thread(target=pause)
    thread.start()
    try:
        yield f"import ctypes, time; ctypes.CDLL(None).prctl(15, b'{name}'); time.sleep(0.5)"
    finally:
        done.set()
        thread.join()


def pin_all_threads(cores):
    for thread in threading.enumerate():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.native_id, cores)


@contextmanager
def one_busy_core(monkeypatch):
    """Ours is then a machine with one core, where no priority helps."""
    monkeypatch.setattr(sharing, "_REPEAT_NICENESS", 0)
    usual = os.sched_getaffinity(0)
    pin_all_threads({max(usual)})
    hog = ["timeout", "100", "sh", "-c", "while :; do :; done"]
    hogs = [subprocess.Popen(hog, start_new_session=True) for _ in range(3)]
    try:
        yield
    finally:
        pin_all_threads(usual)
        for each in hogs:
            each.terminate()
            each.wait()


async def test_a_correct_solution_that_was_paused_passes_when_repeated(workers):
    grader = await ready(workers)
    with paused_from_outside(times=1) as code:
        assert (await grader.grade(EXERCISE, solution(code), FRESH)).status == "passed"
    assert workers.turns[:2] == [Turn.FIRST, Turn.AHEAD]


async def test_one_that_is_always_paused_is_our_error_and_is_not_cached(workers):
    grader = await ready(workers)
    with paused_from_outside(times=99) as code, pytest.raises(BusyMachineError):
        await grader.grade(EXERCISE, files := solution(code), GradeOptions())
    assert workers.turns[-1] is Turn.ALONE
    later = await grader.grade(EXERCISE, files, GradeOptions())
    assert (later.status, later.cached) == ("passed", False)


async def test_a_pause_that_outlasts_the_limit_is_no_time_out():
    grader = await ready(Recording())
    with paused_from_outside(times=1, seconds=60) as code:
        verdict = await grader.grade(EXERCISE, solution(code), replace(FRESH, test_timeout=2))
    assert verdict.status == "passed"


async def test_on_a_machine_that_stays_busy_only_a_missed_deadline_is_an_error(monkeypatch):
    monkeypatch.setattr(dispatcher, "_TURNS", (Turn.FIRST, Turn.ALONE))
    workers = Recording()
    grader = await ready(workers)
    await grader.validate(starter(), GradeOptions())
    wrong = {"clamp.py": "sum(range(10**7))\ndef clamp(*_): return 0"}
    with one_busy_core(monkeypatch):
        with pytest.raises(BusyMachineError):
            await grader.grade(EXERCISE, solution(BURN.format(0.4)), FRESH)
        workers.turns.clear()
        loop = await grader.observe(EXERCISE, solution("while True: pass"), Limits(seconds=0.5))
        assert (loop.stopped, loop.starved) == ("timeout", False)
        assert (await grader.grade(starter(), wrong, FRESH)).status == "failed"


OWN_DOING = {
    "stops itself": "import os; os.kill(os.getpid(), 19)",
    "stops itself for a while": (
        "import os, time\nif not os.fork():\n"
        "    os.kill(os.getppid(), 19); time.sleep(1.1); os.kill(os.getppid(), 18); os._exit(0)"
    ),
    "children": (
        "import os, time\nfor _ in range(6):\n    if not os.fork():\n"
        "        os.nice(0); sum(range(10**7)); os._exit(0)\ntime.sleep(1.1)"
    ),
    "threads": (
        "import hashlib, threading\n"
        "work = lambda: hashlib.pbkdf2_hmac('sha1', b'', b'', 200_000)\n"
        "all = [threading.Thread(target=work) for _ in range(12)]\n"
        "[each.start() for each in all]; [each.join() for each in all]"
    ),
}


@pytest.mark.parametrize("code", OWN_DOING.values(), ids=OWN_DOING)
async def test_a_solution_cannot_make_an_error_of_its_failure(workers, code):
    grader = await ready(workers)
    files = solution(code, result=0)
    verdict = await grader.grade(EXERCISE, files, replace(FRESH, test_timeout=2))
    assert verdict.status in ("failed", "timeout")


async def test_a_paused_reference_drops_no_test():
    tests = {"clamp_test.py": TESTS + b"    def test_new(self): self.assertTrue(clamp.NEW)\n"}
    with paused_from_outside(times=99) as code:
        old = solution(code)
        new = {"clamp.py": old["clamp.py"] + "NEW = 1"}
        task = replace(EXERCISE, tests=tests, stub=old, reference=new, repo_task=True)
        assert (await Grader().validate(task, GradeOptions())).status == "error"
    breaking = {"clamp.py": solution(result=0)["clamp.py"] + "NEW = 1"}
    verdict = await Grader().grade(task, breaking, GradeOptions())
    assert (verdict.status, len(verdict.broken), verdict.left_out) == ("failed", 1, ())


async def test_an_overdue_loop_pauses_while_a_run_is_alone(monkeypatch):
    monkeypatch.setattr(dispatcher, "LONG_SECONDS", 0)
    workers, name = Recording(), uuid.uuid4().hex[:15]
    grader = await ready(workers)
    code = f"import ctypes; ctypes.CDLL(None).prctl(15, b'{name}')\nwhile True: pass"
    loop = asyncio.create_task(grader.grade(EXERCISE, solution(code), FRESH))
    [pid] = await asyncio.to_thread(eventually, lambda: list(named(name)))

    def state():
        return Path(f"/proc/{pid}/stat").read_text().split()[2]

    monkeypatch.setattr(dispatcher, "_TURNS", (Turn.ALONE,))
    alone = asyncio.create_task(
        grader.grade(EXERCISE, solution("__import__('time').sleep(99)"), FRESH)
    )
    await asyncio.to_thread(eventually, lambda: state() == "T", 30)
    alone.cancel()
    await asyncio.to_thread(eventually, lambda: state() == "R", 30)
    assert loop.cancel()


@pytest.mark.parametrize(
    ("test", "stopped", "message", "may"),
    [
        ("assert f(1) == 2", None, "RuntimeError", False),
        ("assert f(1) == 2", None, "Timeout of 2000ms exceeded.", True),
        ("select { case <-time.After(d): t.Fatal(`no`) }", None, "no", True),
        ("from threading import Thread", None, "False is not true", True),
        ("assert f(1) == 2", Status.TIMEOUT, "", True),
        ("time.sleep(1)", Status.COMPILE_ERROR, "", False),
        ("time.sleep(1)", Status.TAMPERED, "", False),
    ],
)
def test_only_what_load_can_cause_is_in_doubt(test, stopped, message, may):
    job = Job(replace(starter(), tests={"test": test.encode()}), {"a": "return 1"}, Limits())
    result = RawResult(stopped, (Case("test", CaseOutcome.FAILED, message),), "")
    assert may_depend_on_time(job, result) == may
