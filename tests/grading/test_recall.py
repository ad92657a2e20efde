"""A pass that repeats its reference word for word."""

import json
from dataclasses import replace

import pytest
from evaluator_client import v1

from evaluator.cli.causes import findings
from evaluator.exercise import Exercise
from evaluator.grading.recall import seems_recalled
from tests.product import finished
from tests.suites.samples import DOUBLE, json_lines

pytestmark = pytest.mark.toolchain

BODY = (
    "    halves = [part for part in (n, n) if isinstance(part, (int, float)) or part is None]\n"
    "    return sum(sorted(halves, key=lambda each: (abs(each), -each), reverse=True), start=0)\n"
)
STUB = "def double(n):\n"
EXERCISE = Exercise("python/a", "python", "Do it.", {"a.py": STUB}, {}, {}, {"a.py": STUB + BODY})


@pytest.mark.parametrize(
    ("exercise", "body", "told", "recalled"),
    [
        (EXERCISE, BODY.replace(", ", ",") + "# Done.\n", "", True),
        (EXERCISE, BODY.replace("halves", "both"), "", False),
        (EXERCISE, BODY, BODY, False),
        (replace(EXERCISE, instructions=BODY), BODY, "", False),
        (replace(EXERCISE, stub={"a.py": STUB + BODY.replace("-", "+")}), BODY, "", False),
        (replace(EXERCISE, reference={"a.py": STUB + " return 2 * n"}), " return 2 * n", "", False),
        (replace(EXERCISE, reference=None), BODY, "", False),
    ],
)
def test_only_long_lines_that_the_solver_was_not_shown_count(exercise, body, told, recalled):
    assert seems_recalled(exercise, {"a.py": STUB + body}, [told]) is recalled


def test_it_is_marked_and_counted_but_never_rejected(client, tmp_path):
    suite = json_lines(tmp_path / "tasks.jsonl", DOUBLE | {"canonical_solution": BODY})
    lines = ({"task_id": "Own/0", "completion": body} for body in (BODY, "    return n * 2\n"))
    asked = v1.RunSpec(selection={"suite": str(suite)}, grading={"reject_flagged": True})
    assert finished(client, asked).summary.solved_recalled == 0  # The baseline `reference`.
    asked.replies = str(json_lines(tmp_path / "samples.jsonl", *lines))
    run = finished(client, asked)
    assert (run.summary.solved, run.summary.solved_recalled) == (2, 1)
    assert [each.possibly_recalled for each in client.list_trials(run.id)] == [True, False]
    assert "Possibly recalled: 1 of the 2" in json.dumps(findings(run.summary))
