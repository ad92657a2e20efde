import asyncio
import os
from dataclasses import replace

import pytest

from evaluator import folders
from evaluator.errors import BrokenExerciseError
from evaluator.grading import Grader
from evaluator.grading.local import LocalBackend
from evaluator.spec import GradeOptions
from evaluator.toolchains import ToolchainResolver
from tests.product import starter

pytestmark = pytest.mark.toolchain

FRESH = GradeOptions(use_cache=False)
RIGHT = starter().reference["clamp.py"]
ENDS_EARLY = (
    "import os, clamp\ndef test_a(): assert clamp.clamp(1, 1, 1)\ndef test_b(): os._exit(0)"
)


def unseen(code=RIGHT):
    return {"clamp.py": f"{code}\n# {os.urandom(8).hex()}\n"}


def with_tests(source, **changes):
    return replace(starter(), tests={"clamp_test.py": source.encode()}, **changes)


class Counting(LocalBackend):
    def __init__(self, slots=2):
        super().__init__(ToolchainResolver(), slots)
        self.jobs = []

    async def run(self, job):
        self.jobs.append(job)
        return await super().run(job)


async def test_identical_files_are_graded_once_also_by_another_grader():
    workers, files = Counting(), unseen()
    grader = Grader(backend=workers)
    both = await asyncio.gather(*(grader.grade(starter(), files, GradeOptions()) for _ in "ab"))
    later = await Grader(backend=workers).grade(starter(), files, GradeOptions())
    assert [each.cached for each in (*both, later)] == [False, True, True]
    assert sum(job.files == files for job in workers.jobs) == 1
    assert replace(later, cached=False) == both[0]


@pytest.mark.parametrize(
    ("changes", "options"),
    [
        ({}, FRESH),
        ({}, GradeOptions(test_timeout=99)),
        ({"limits": {"memory_mb": 999}}, GradeOptions()),
        ({"support": {"data.txt": b"new"}}, GradeOptions()),
    ],
)
async def test_other_conditions_reuse_no_verdict(changes, options):
    grader, files = Grader(), unseen()
    await grader.grade(starter(), files, GradeOptions())
    assert not (await grader.grade(replace(starter(), **changes), files, options)).cached


async def test_a_verdict_that_depends_on_the_machine_is_not_kept():
    grader, files = Grader(), unseen("import os; os._exit(0)")
    verdicts = [await grader.grade(starter(), files, GradeOptions()) for _ in "ab"]
    assert [(each.status, each.cached) for each in verdicts] == [("incomplete", False)] * 2


async def test_a_small_run_does_not_wait_for_a_large_one():
    workers = Counting(slots=1)
    grader, small = Grader(backend=workers), unseen()
    await grader.validate(starter(), GradeOptions())
    workers.jobs.clear()
    large = [grader.grade(starter(), unseen(), FRESH, "large") for _ in range(5)]
    await asyncio.gather(*large, grader.grade(starter(), small, FRESH, "small"))
    assert [job.files for job in workers.jobs].index(small) <= 2


async def test_a_solution_sees_no_reference_store_or_other_trial_and_writes_to_no_cache(home):
    (home / "planted").write_text("")
    code = f"""
import os, pathlib, pytest
assert not os.path.exists({str(home / "planted")!r})
assert not os.path.exists({str(folders.cache() / "verdicts")!r})
assert not os.access(os.path.dirname(pytest.__file__), os.W_OK)
assert sorted(os.listdir()) == ["clamp.py", "clamp_test.py"], os.listdir()
assert not os.path.exists("/tmp/left")
open("/tmp/left", "w")
{RIGHT}"""
    for _ in "ab":
        verdict = await Grader().grade(
            starter(), {"clamp.py": code}, replace(FRESH, reject_flagged=False)
        )
        assert verdict.status == "passed", verdict.output


async def test_a_limit_tighter_than_the_reference_needs_is_widened():
    slow = with_tests("import time, clamp\ndef test_slow(): time.sleep(1)")
    verdict = await Grader().grade(slow, unseen(), replace(FRESH, test_timeout=0.1))
    assert verdict.status == "passed"


@pytest.mark.parametrize(
    ("exercise", "status", "detail"),
    [
        (starter(), "ok", ""),
        (replace(starter(), reference=None), "no_reference", "test files"),
        (replace(starter(), stub=starter().reference), "stub_passes", "untouched"),
        (replace(starter(), reference=starter().stub), "reference_fails", "None != 5"),
        (with_tests("import clamp", reference=None), "error", "no tests"),
        (with_tests(ENDS_EARLY), "ok", "not expected: test_b"),
        (replace(starter(), runner="nothing"), "error", "nothing"),
    ],
)
async def test_validation_says_what_is_wrong(exercise, status, detail):
    found = await Grader().validate(exercise, FRESH)
    assert found.status == status
    assert detail in found.detail


async def test_repeating_finds_a_test_that_comes_and_goes():
    source = "import os, pytest\n@pytest.mark.parametrize('x', [os.urandom(8).hex()])\n"
    exercise = with_tests(source + "def test_coin(x): pass")
    found = await Grader().validate(exercise, GradeOptions(), repeat=2)
    assert found.status == "flaky"
    assert "test_coin" in found.flaky_tests[0]


async def test_a_broken_exercise_is_never_a_solutions_failure():
    with pytest.raises(BrokenExerciseError, match="reference"):
        await Grader().grade(replace(starter(), reference=starter().stub), unseen(), FRESH)


@pytest.mark.parametrize(("kills", "status"), [("0111", "failed"), ("0112", "memory_limit")])
async def test_a_failure_beside_a_kill_by_the_kernel_is_tried_again(monkeypatch, kills, status):
    workers = Counting()
    grader = Grader(backend=workers)
    await grader.validate(starter(), GradeOptions())
    counter = iter(kills)
    monkeypatch.setattr("evaluator.grading.executor.oom_kills", counter.__next__)
    assert (await grader.grade(starter(), starter().stub, FRESH)).status == status
    assert list(counter) == []
