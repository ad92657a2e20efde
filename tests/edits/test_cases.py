import json
from pathlib import Path

import pytest

from evaluator.edits import apply_reply

LINES = (Path(__file__).parent / "edit-cases.jsonl").read_text(encoding="utf-8").split("\n")
CASES = [json.loads(line) for line in LINES if line]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_sample_reply_gives_its_expected_files(case):
    result = apply_reply(case["files"], case["reply"], case["format"])
    found = {"status": result.status, "files": result.files, "placeholder": result.placeholder}
    assert found == {"placeholder": False} | case["expect"], result.error
    assert (result.error is None) == (result.status == "applied")
    assert (result.fault is not None) == (result.status == "malformed")
