"""A reference that passes only by chance."""

import os
from dataclasses import replace

import pytest

from evaluator.errors import BrokenExerciseError
from evaluator.grading import Grader
from evaluator.grading.chance import runs_to_trust
from evaluator.runs.validation import require_gradable
from evaluator.spec import GradeOptions
from tests.grading.test_repo_tasks import Scripted, task
from tests.product import starter

GO_TEST = b"""package clamp
import "testing"
func TestFirst(t *testing.T) {
	if First(map[int]bool{0: true, 1: true, 2: true, 3: true, 4: true, 5: true, 6: true}) > 2 {
		t.Fail()
	}
}
"""
GO = "package clamp\nfunc First(m map[int]bool) int { for k := range m { return k }; return 9 }\n"


@pytest.mark.toolchain
async def test_a_reference_that_relies_on_the_order_of_a_map_never_counts():
    exercise = replace(
        starter("go/clamp"),
        tests={"clamp_test.go": GO_TEST},
        reference={"clamp.go": f"{GO}// {os.urandom(8).hex()}\n"},
    )
    found = await Grader().validate(exercise, GradeOptions())
    assert found.status in ("flaky", "reference_fails")
    assert "TestFirst" in found.detail


def random(runs):
    return replace(task("-a", runs), repo_task=False, tests={"test.py": b"import random"})


async def test_two_failures_rule_a_task_out_for_good():
    exercise = random("+a | " * 9 + "-a | +a | -a | +a")
    for worker in Scripted(), Scripted():
        found = await Grader(backend=worker).validate(exercise, GradeOptions())
        assert (found.status, found.flaky_tests) == ("flaky", ("a",))
    assert worker.runs == []
    with pytest.raises(BrokenExerciseError, match="only by chance") as raised:
        require_gradable(found)
    assert raised.value.permanent


async def test_one_failure_in_many_runs_does_not():
    found = await Grader(backend=Scripted()).validate(random("+a | -a | +a"), GradeOptions())
    assert found.status == "ok"


@pytest.mark.parametrize(
    ("code", "repeated"),
    [
        ("return sorted(names)", False),
        ("return os.urandom(1)[0] % 2", True),
        ("return Math.random() < 0.5", True),
        ("seen := map[int]bool{}\nfor _, n := range numbers { seen[n] = true }", False),
        ("seen := make(map[int]bool)\nfor n := range seen { return n }", True),
        ("let mut seen = HashSet::new(); for n in numbers.iter() { seen.insert(n); }", False),
        ("let mut seen = HashSet::new(); seen.into_iter().next()", True),
    ],
)
def test_only_code_with_a_source_of_chance_is_repeated(code, repeated):
    assert (runs_to_trust(replace(starter(), reference={"a": code}), 0.1) > 1) == repeated
