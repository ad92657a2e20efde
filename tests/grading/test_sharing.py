"""Work that is not done twice, and a limit that follows the reference."""

import asyncio
import uuid
from dataclasses import replace

import pytest

from evaluator.grading import Grader
from evaluator.grading.grader import AUTO_FLOOR
from evaluator.grading.local import LocalBackend
from evaluator.spec import GradeOptions
from evaluator.toolchains import ToolchainResolver
from tests.product import starter

pytestmark = pytest.mark.toolchain


class Counting(LocalBackend):
    def __init__(self):
        super().__init__(ToolchainResolver())
        self.jobs = []

    async def run(self, job):
        self.jobs.append(job)
        return await super().run(job)


def exiting():
    """Its verdict is `incomplete`, which is never cached."""
    return {"clamp.py": f"import os\nos._exit(0)  # {uuid.uuid4()}\n"}


async def test_identical_files_at_once_share_a_run_even_if_its_verdict_is_not_cached():
    backend, files = Counting(), exiting()
    grader = Grader(backend=backend)
    verdicts = await asyncio.gather(
        *(grader.grade(starter(), files, GradeOptions()) for _ in "abc")
    )
    assert [verdict.status for verdict in verdicts] == ["incomplete"] * 3
    assert sum(job.files == files for job in backend.jobs) == 1


async def test_a_stub_whose_verdict_is_not_cached_is_validated_once():
    backend, exercise = Counting(), replace(starter(), stub=exiting())
    grader = Grader(backend=backend)
    assert [(await grader.validate(exercise, GradeOptions())).status for _ in "ab"] == ["ok"] * 2
    assert sum(job.files == exercise.stub for job in backend.jobs) == 1


async def test_the_automatic_limit_follows_the_reference_unless_a_limit_is_given():
    backend = Counting()
    grader = Grader(backend=backend)
    for options in (
        {},
        {"auto_test_timeout": True},
        {"auto_test_timeout": True, "test_timeout": 90},
    ):
        await grader.grade(starter(), exiting(), GradeOptions(**options))
    usual, auto, given = (job.limits.seconds for job in backend.jobs[-3:])
    assert (usual, given) == (180, 90) and AUTO_FLOOR <= auto < 180


async def test_a_test_that_only_waits_gives_up_its_slot(monkeypatch):
    monkeypatch.setattr("evaluator.grading.dispatcher.LONG_SECONDS", 0.2)
    grader = Grader(jobs=1)
    await grader.validate(starter(), GradeOptions())
    sleeping = {"clamp.py": "import time\ntime.sleep(600)\n"}
    slow = asyncio.create_task(grader.grade(starter(), sleeping, GradeOptions(use_cache=False)))
    await asyncio.sleep(0.1)
    assert (await grader.grade(starter(), exiting(), GradeOptions())).status == "incomplete"
    assert slow.cancel()
