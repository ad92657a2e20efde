"""`mine` audits its tasks, and prefers those without findings."""

import pytest

from evaluator.audit.new_tasks import with_audit
from evaluator.grading import Grader
from evaluator.mining import Finding, MiningRequest, mine
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite
from tests.mining.repositories import (
    CORE,
    ROUNDED_UP,
    TEST,
    commit,
    crates,
    round_up,
    status_of,
    task_of,
)
from tests.product import cli

pytestmark = pytest.mark.toolchain

HALF_TESTED = {
    CORE: ROUNDED_UP[CORE] + "\ndef label(n):\n    return 'crate' if n == 1 else 'crates'\n",
    TEST: ROUNDED_UP[TEST] + "\ndef test_label():\n    assert core.label(1) == 'crate'\n",
}
EXACT = "\ndef test_edges():\n    assert [core.count(n) for n in (1, 12, 24)] == [1, 1, 2]\n"


async def test_a_task_with_findings_is_kept_only_when_there_is_no_other(tmp_path):
    repository, suite = tmp_path / "repo", tmp_path / "suite"
    crates(repository)
    strong = round_up(repository, {TEST: ROUNDED_UP[TEST] + EXACT})
    weak = commit(repository, "Name the crates", HALF_TESTED | {TEST: HALF_TESTED[TEST] + EXACT})

    async def kept(limit):
        events = mine(with_audit(MiningRequest(str(repository), suite, limit=limit)))
        return [(e.commit, e.new) async for e in events if isinstance(e, Finding) and e.exercise]

    assert await kept(1) == [(strong, True)]
    assert await kept(1) == [(strong, False)]
    done = cli("mine", repository, "--output", suite, "--limit", 2)
    assert "findings in 1" in done.stdout and "too few to tell" in done.stdout, done.stderr
    assert await kept(2) == [(weak, False), (strong, False)]
    tags = {each.name[7:]: each.audit.tags for each in load_suite(str(suite)).exercises}
    assert tags == {strong[:12]: ("no_findings",), weak[:12]: ("surviving_fault",)}


async def test_a_fault_that_only_a_linter_minds_is_a_gap(tmp_path):
    code = "exports.count = (n) => {\n  if (n < 0) return 0;\n  return n + 1;\n};\n"
    test = "const test = require('node:test'), assert = require('node:assert');\n"
    test += "test('counts', () => assert.equal(require('../index.js').count(1), 2));\n"
    files = {
        "package.json": '{"name": "crates", "scripts": {"test": "sh lint.sh && node --test"}}',
        "lint.sh": "! grep false index.js\n",
        "index.js": "exports.count = (n) => {\n  return n;\n};\n",
    }
    commit(tmp_path / "repo", "Start", files)
    commit(tmp_path / "repo", "Count one more, or none", {"index.js": code, "test/a.js": test})
    task = await task_of(tmp_path / "repo", tmp_path / "suite")
    untidy, grader = {"index.js": code.replace("n < 0", "false")}, Grader()
    assert await status_of(task, untidy) == "failed"
    assert await grader.survives(task, untidy, GradeOptions())
    assert not await grader.survives(task, {"index.js": code.replace("+", "-")}, GradeOptions())
