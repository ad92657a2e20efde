"""The kinds of change that real histories hold."""

import json

import pytest

from evaluator.attempt import Reply
from evaluator.edits import write_change
from evaluator.grading import Grader
from evaluator.mining.candidates import new_task
from evaluator.mining.layout import read_project
from evaluator.mining.messages import says_nothing, story
from evaluator.mining.testing import TestRuns as Runs
from evaluator.runners.project import Pins
from evaluator.spec import GradeOptions
from evaluator.suites.settings import SuiteSettings
from evaluator.suites.snapshots import Snapshot
from tests.mining.repositories import (
    CORE,
    CRATES,
    ROUNDED_UP,
    TEST,
    commit,
    crates,
    findings_of,
    git,
    judged_reply,
    merge,
    round_up,
    status_of,
    task_of,
)

pytestmark = pytest.mark.toolchain


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def suite(tmp_path):
    return tmp_path / "suite"


async def test_a_merged_branch_is_one_task_with_all_of_its_messages(repo, suite):
    crates(repo)
    git(repo, "switch", "-qc", "up")
    commit(repo, "A crate that is begun counts", {CORE: ROUNDED_UP[CORE]})
    commit(repo, "fix test", {TEST: ROUNDED_UP[TEST]})
    git(repo, "switch", "-q", "main")
    commit(repo, "Meanwhile", {"crates/other.py": ""})
    merged = merge(repo, "up", "Merge pull request #7 from a/up\n\nRound crates up")
    findings = await findings_of(repo, suite)
    assert [(f.commit, bool(f.exercise)) for f in findings][::2] == [
        (merged, True),
        (git(repo, "rev-parse", "main~2"), False),
    ]
    exercise = await task_of(repo, suite)
    assert exercise.instructions.startswith("Round crates up\n\nA crate that is begun counts\n")
    assert (exercise.reference, "merge" in exercise.tags) == ({CORE: ROUNDED_UP[CORE]}, True)
    assert "crates/other.py" in exercise.support


async def test_a_merge_that_is_too_large_gives_its_commits(repo, suite):
    crates(repo)
    git(repo, "switch", "-qc", "much")
    commit(repo, "Add modules", {f"crates/m{n}.py": "" for n in range(11)})
    small = round_up(repo)
    merge(repo, "much", "Merge branch 'much'")
    assert (await task_of(repo, suite)).name == f"commit-{small[:12]}"


@pytest.mark.parametrize(
    "message", ["fix test", "WIP", "Fixes #12", "Update core.py", "PROJ-41: address comments", "."]
)
def test_a_message_that_says_nothing_is_known(message):
    assert says_nothing(message)
    assert not any(map(says_nothing, [f"{message} rounding", f"{message} 向上取整"]))


async def test_an_empty_message_makes_no_task_unless_the_changelog_speaks(repo, suite):
    crates(repo)
    round_up(repo, message="fix test")
    finding, _ = await findings_of(repo, suite)
    assert "--describe-with" in finding.reason
    git(repo, "reset", "-q", "--hard", "HEAD~")
    round_up(repo, {"CHANGES.md": "- Crates are rounded up.\n"}, "fix test")
    assert "Crates are rounded up" in (await task_of(repo, suite)).instructions


async def test_a_commit_that_moves_a_file_is_solved_in_every_kind_of_format(repo, suite):
    crates(repo)
    test = (
        "import os\nfrom crates import counting\n\ndef test_moved():\n"
        f"    assert counting.count(13) == 2 and not os.path.exists('{CORE}')\n"
    )
    round_up(repo, {CORE: None, "crates/counting.py": ROUNDED_UP[CORE], TEST: test})
    exercise = await task_of(repo, suite)
    assert "deletes" in exercise.tags
    assert f"Delete or empty them:\n\n```\n{CORE}\n```" in exercise.instructions
    assert await status_of(exercise, {**exercise.stub, **exercise.reference}) == "failed"
    for edit_format in ("diff", "whole", "udiff", "patch", "str-replace"):
        reply = Reply(write_change(exercise.stub, exercise.reference, edit_format))
        judged = await judged_reply(exercise, reply, edit_format)
        assert judged.solved, edit_format


async def test_a_template_belongs_to_the_reference_unlike_a_document_or_a_fixture(repo, suite):
    fixed = {"crates/README.txt": "a", "crates/fixtures/a.json": "1", "settings.json": "1"}
    crates(repo, {"templates/label.html": "box", "templates/other.html": "", **fixed})
    test = "\ndef test_label():\n    assert open('templates/label.html').read() == 'crate'\n"
    changed = {"templates/label.html": "crate", TEST: ROUNDED_UP[TEST] + test}
    round_up(repo, changed | dict.fromkeys(fixed, "2"))
    exercise = await task_of(repo, suite)
    assert exercise.reference.keys() == {CORE, "templates/label.html"}
    assert exercise.may_write("templates/other.html")
    assert not any(map(exercise.may_write, [*fixed, "templates/pytest.py"]))


def test_data_that_tests_take_their_answers_from_is_not_editable():
    answers = ["crates/fixtures/a.json", "crates/expected.json", "crates/cases/a.json"]
    files = {**CRATES, **dict.fromkeys([*answers, "crates/sizes.json"], "1")}
    files[TEST] += "CASES = glob('crates/cases/*')"
    project = read_project({path: text.encode() for path, text in files.items()}, SuiteSettings())
    snapshot = Snapshot({**project.support, **project.source}, project.tests)
    exercise = new_task(project, Pins(), "").exercise("a", snapshot)
    assert exercise.may_write("crates/sizes.json")
    assert not any(map(exercise.may_write, answers))


async def test_a_shallow_clone_says_so_and_gives_the_task_once_it_is_whole(repo, suite, tmp_path):
    crates(repo)
    round_up(repo)
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{repo}", "clone")
    [finding] = await findings_of(tmp_path / "clone", suite)
    assert "git fetch --unshallow" in finding.reason
    git(tmp_path / "clone", "fetch", "-q", "--unshallow")
    await task_of(tmp_path / "clone", suite)


async def test_what_an_earlier_release_rejected_is_tried_again(repo, suite):
    crates(repo)
    name = f"commit-{(tip := round_up(repo))[:12]}"
    suite.mkdir()
    rejection = {"name": name, "commit": tip, "reason": "It deletes or moves a.py."}
    (suite / "mining.jsonl").write_text(json.dumps(rejection) + "\n")
    await task_of(repo, suite)


async def test_a_commit_that_fixes_a_hang_makes_a_task(repo, suite, monkeypatch):
    monkeypatch.setattr("evaluator.grading.expectations._SPARE_SECONDS", 1)
    crates(repo, {CORE: "def count(n):\n    while n % 12:\n        pass\n    return n // 12\n"})
    round_up(repo)
    exercise = await task_of(repo, suite)
    verdict = await Grader().grade(exercise, exercise.reference, GradeOptions())
    assert (verdict.status, verdict.fixed) == ("passed", (f"{TEST}::test_one_over",))


async def test_a_commit_that_fixes_nothing_costs_only_its_own_tests(repo, suite, monkeypatch):
    crates(repo, {"tests/test_slow.py": "def test_slow():\n    pass\n"})
    round_up(repo, {TEST: CRATES[TEST] + "\ndef test_dozen():\n    assert core.count(12) == 1\n"})
    ran, observe = [], Grader.observe

    async def observed(*arguments, **options):
        result = await observe(*arguments, **options)
        ran.append(len(result.cases))
        return result

    monkeypatch.setattr(Grader, "observe", observed)
    monkeypatch.delattr(Runs, "settle")
    finding, _ = await findings_of(repo, suite)
    assert finding.reason == "No test fails before it and passes after."
    assert ran == [3, 2, 2], "today's tests, and the commit's own after and before it"


def test_a_pull_requests_title_is_not_told_twice():
    merge = "Merge pull request #7 from ann/round\n\nRound up"
    assert story([merge, "Round up\n\nHalf a crate ships."]) == "Round up\n\nHalf a crate ships."


async def test_a_start_that_only_its_new_build_breaks_makes_no_task(repo, suite):
    """An empty module would pass: the commit's own test is not among those that are run."""
    settings = CRATES["pyproject.toml"] + '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
    crates(repo, {"pyproject.toml": settings})
    files = {
        "pyproject.toml": f'{settings}addopts = "-p crates.labels"\n',
        "crates/labels.py": "def label(n):\n    return f'crate {n}'\n",
        "tests/labels.json": '{"1": "crate 1"}\n',
    }
    commit(repo, "Print a label for each crate", files)
    finding, _ = await findings_of(repo, suite)
    assert finding.reason.startswith("None of its own tests runs here")
