import asyncio

import pytest
from evaluator_client import v1

from evaluator.grading import fail_fast
from tests.mining.repositories import CORE, ROUNDED_UP, crates, round_up, task_of

pytestmark = pytest.mark.toolchain

OTHER = "from crates import core\n\ndef test_dozens():\n    assert core.count(24) == 2\n"


def test_only_a_failure_of_the_tasks_own_tests_ends_a_grading_early(client, tmp_path, monkeypatch):
    monkeypatch.setattr(fail_fast, "SLOW_SECONDS", 0)
    monkeypatch.setattr(fail_fast, "_MOST_SHARE", 100)
    crates(tmp_path / "repo", {"tests/test_other.py": OTHER})
    round_up(tmp_path / "repo")
    task = asyncio.run(task_of(tmp_path / "repo", tmp_path / "suite"))

    def grade(code, early=True):
        request = v1.GradeReplyRequest(
            suite=str(tmp_path / "suite"), exercise=task.id, solution={CORE: code}, fail_fast=early
        )
        [graded] = client.grade_replies([request])
        assert not graded.error
        return graded.solved, any("test_dozens" in case.name for case in graded.verdict.cases)

    wrong = "def count(n):\n    return n\n"
    assert grade(wrong) == (False, False)
    assert grade(wrong, early=False) == (False, True)
    assert grade("def count(n):\n    return (n + 11) // 12 + (n > 20)\n") == (False, True)
    assert grade(f"{ROUNDED_UP[CORE]}\n") == (True, True)
