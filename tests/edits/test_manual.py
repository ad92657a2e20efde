import re
from pathlib import Path

from evaluator.edits import EditFault, EditRules, apply_reply
from evaluator.edits.result import Repair

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "edit-formats.md").read_text(encoding="utf-8")


def test_the_example_of_each_format_applies_without_repairs():
    examples = re.findall(r"````text\n(.*?)````", MANUAL, re.DOTALL)
    stub = {"calc.py": "def add(a, b):\n    pass\n"}
    for format, reply in zip(("diff", "udiff", "whole", "patch"), examples, strict=True):
        result = apply_reply(stub, reply, format, EditRules(strict=True))
        assert result.files == {"calc.py": "def add(a, b):\n    return a + b\n"}


def test_the_python_example_runs():
    scope = {}
    exec(re.search(r"```python\n(from evaluator.*?)```", MANUAL, re.DOTALL)[1], scope)
    assert scope["result"].status == "applied"


def test_every_repair_and_fault_is_described():
    assert [name for name in (*Repair, *EditFault) if f"| `{name}` |" not in MANUAL] == []
