"""One Python repository, mined once, and what solvers make of its tasks."""

import asyncio
import json
import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from evaluator.attempt import Reply
from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.spec import ModelOptions, TrialOptions
from evaluator.suites import load_suite
from evaluator.trial.apply import Applier
from tests.mining.repositories import commit, findings_of, git
from tests.product import cli, cli_runs
from tests.scripted_model import ScriptedModel
from tests.solvers.agent.trials import play, writing

PYPROJECT = '[project]\nname = "shop"\nversion = "1"\n'
PRICES = "from shop.base import add\n\n\ndef total(prices):\n    return add(prices)\n"
DISCOUNT = """

def discount(price, percent=10):
    if percent > 100:
        raise ValueError(f"a discount of {percent} is more than the price")
    return price * (100 - percent) // 100
"""
OLDER_TESTS = """from shop import prices

def test_total():
    assert prices.total([1, 2]) == 3

def test_needs_a_printer():
    assert False
"""
NEW_TESTS = """
def test_discount():
    import pytest
    assert prices.discount(200) == 180
    with pytest.raises(ValueError, match="is more than the price"):
        prices.discount(1, 101)
"""
START = {
    "pyproject.toml": PYPROJECT,
    "shop/__init__.py": "",
    "shop/base.py": "def add(values):\n    return sum(values)\n",
    "shop/unused.py": "UNUSED = 1\n",
    "shop/prices.py": PRICES,
    "tests/test_prices.py": OLDER_TESTS,
    "build/logo.orig": b"\x89PNG\0",
}
FEATURE = {
    "shop/prices.py": PRICES + DISCOUNT,
    "tests/test_prices.py": OLDER_TESTS + NEW_TESTS,
    "CHANGES.md": "- A discount is rounded down.\n",
    "pyproject.toml": PYPROJECT + 'description = "Sells"\n',
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    repo, suite = (tmp_path_factory.mktemp(name) for name in ("shop", "suite"))
    commit(repo, "Start", START, "2025-01-01")
    feature = commit(repo, "Add discounts\n\nSigned-off-by: a", FEATURE, "2025-02-01")
    commit(repo, "Explain", {"README.md": "A shop.\n"})
    commit(repo, "Tidy", {"shop/unused.py": "UNUSED = 2\n"})
    passing = {"tests/test_prices.py": "def test_nothing():\n    pass\n"}
    commit(repo, "Tidy more", {"shop/unused.py": "UNUSED = 3\n", **passing})
    (repo / "shop/prices.py").write_text("not committed")
    untouched = contents(repo)
    done = cli("mine", repo, "--output", suite, "--json")
    assert done.returncode == 0, done.stderr
    assert contents(repo) == untouched
    [exercise] = load_suite(str(suite)).exercises
    report = json.loads(done.stdout)
    return SimpleNamespace(
        repo=repo, suite=suite, feature=feature, exercise=exercise, report=report
    )


def test_a_commit_is_kept_if_it_fixes_a_test_and_the_others_get_a_reason(mined):
    [task] = mined.report["tasks"]
    assert (task["exercise"], task["commit"]) == (mined.exercise.id, mined.feature)
    assert [each["reason"] for each in mined.report["rejected"]] == [
        "No test fails before it and passes after.",
        "It changes no test.",
        "It changes no source file.",
        "It has no parent.",
    ]


def test_the_parent_is_the_start_and_the_commits_tests_are_hidden(mined):
    exercise = mined.exercise
    assert exercise.stub == {"shop/prices.py": PRICES}
    assert exercise.reference == {"shop/prices.py": PRICES + DISCOUNT}
    assert exercise.tests == {"tests/test_prices.py": (OLDER_TESTS + NEW_TESTS).encode()}
    assert exercise.support["build/logo.orig"] == START["build/logo.orig"]
    assert exercise.left_out == ("tests/test_prices.py::test_needs_a_printer",)
    assert exercise.tags == ("commit", "lines:1-99")


def test_the_instructions_settle_what_the_tests_check_and_hold_no_code(mined):
    text = mined.exercise.instructions
    assert text.startswith("Add discounts\n\nThe changelog")
    for told in (
        "rounded down",
        "Sells",
        "def discount(price, percent=10)",
        "is more than the price",
        "test_discount",
    ):
        assert told in text
    assert not any(word in text for word in ("Signed-off", "100", "def total", "test_total", "180"))


@pytest.mark.toolchain
def test_a_moved_suite_runs_through_a_server(mined, tmp_path, address):
    moved = shutil.copytree(mined.suite, tmp_path / "moved")
    models = ("--model", "reference", "--model", "noop")
    runs = cli_runs("run", moved, *models, "--attempts", 1, "--server", address)
    assert [run["summary"]["solved"] for run in runs] == [1, 0]


@pytest.mark.toolchain
async def test_an_agent_gets_the_project_with_no_answer_and_may_edit_any_source_file(mined):
    elsewhere = {"shop/base.py": START["shop/base.py"] + DISCOUNT}
    command = (
        'grep -rl "def discount\\|test_discount\\|rounded" .; git log --all --format=%s; '
        f'cat "$EVALUATOR_EDITABLE_FILE"; ls tests; {writing(elsewhere)}; rm shop/unused.py; '
        "echo 'from shop.base import discount' >>shop/prices.py; echo >tests/test_prices.py"
    )
    outcome, [attempt] = await play(command, exercise=mined.exercise)
    sources = sorted(path for path in START if path.startswith("shop/"))
    assert attempt.reply.text.split() == ["Stub", *sources, "test_prices.py"]
    assert outcome == "solved"
    assert attempt.edit.files.keys() == {"shop/prices.py", "shop/base.py", "shop/unused.py"}
    assert attempt.edit.files["shop/unused.py"] is None
    assert "deleted file mode 100644" in attempt.edit.diff
    assert attempt.reply.dropped == ("tests/test_prices.py",)
    assert (attempt.verdict.tests_passed, attempt.verdict.tests_total) == (1, 1)


def test_a_text_format_cannot_overwrite_a_file_that_it_was_not_shown(mined):
    reply, options = Reply("shop/base.py\n```\nx = 1\n```\n"), TrialOptions(edit_format="whole")
    _, edit = Applier(mined.exercise, mined.exercise.stub, options).apply(reply)
    assert edit.files == mined.exercise.stub


@pytest.mark.toolchain
async def test_a_second_run_tries_only_what_is_new_and_changes_no_task(mined, tmp_path):
    repo = shutil.copytree(mined.repo, tmp_path / "repo")
    suite = shutil.copytree(mined.suite, tmp_path / "suite")
    test = "from shop.tax import RATE\n\ndef test_rate():\n    assert RATE == 20\n"
    files = {**FEATURE, "shop/tax.py": "RATE = 20\n", "tests/test_tax.py": test}
    newest = commit(repo, "The rate of tax is 20", files | {"tests/test_prices.py": ""})
    findings = await findings_of(f"file://{repo}", suite)
    assert [each.commit for each in findings if each.new] == [newest]
    exercises = {each.id: each for each in load_suite(str(suite)).exercises}
    assert exercises.pop(mined.exercise.id).digest == mined.exercise.digest
    [added] = exercises.values()
    assert added.reference == {"shop/tax.py": "RATE = 20\n"}
    assert added.support["README.md"] == b"A shop.\n"
    assert "In shop/tax.py:\n\n```\nRATE\n```" in added.instructions


@pytest.mark.toolchain
async def test_a_removed_task_stays_out(mined, tmp_path):
    suite = shutil.copytree(mined.suite, tmp_path / "suite")
    shutil.rmtree(suite / "tasks")
    findings = await findings_of(mined.repo, suite)
    assert not any(each.exercise or each.new for each in findings)


@pytest.mark.toolchain
async def test_since_and_a_revision_choose_the_commits(mined, tmp_path):
    since = datetime(2025, 3, 1, tzinfo=UTC)
    findings = await findings_of(mined.repo, tmp_path, revision="main~1", since=since)
    assert [each.commit for each in findings] == git(mined.repo, "rev-parse", "@~", "@~2").split()


@pytest.mark.toolchain
async def test_a_model_describes_a_commit_and_may_not_quote_it(mined, tmp_path):
    replies = ["Write `return price * (100 - percent) // 100`.", "Prices need discounts."]
    with ScriptedModel(lambda request: replies.pop(0)) as server:
        model = ModelOptions(model="openai/writer", api_base=server.url)
        await findings_of(mined.repo, tmp_path, revision=mined.feature, describer=model)
    [exercise] = load_suite(str(tmp_path)).exercises
    assert exercise.instructions.startswith("Prices need discounts.\n\nThe build files")
    assert "def discount(price, percent=10)" in exercise.instructions
    assert "test_discount" in server.requests[0].text


@pytest.mark.toolchain
async def test_an_interruption_leaves_a_suite_that_mining_goes_on_with(mined, tmp_path):
    mining = asyncio.create_task(findings_of(mined.repo, tmp_path, revision="main~1"))
    log = tmp_path / "mining.jsonl"
    while not (mining.done() or (log.exists() and log.read_text().count("\n") == 2)):
        await asyncio.sleep(0.01)
    mining.cancel()
    await asyncio.wait([mining])
    findings = await findings_of(mined.repo, tmp_path, revision="main~1")
    assert [each.new for each in findings] == [False, False, True, True]
    [exercise] = load_suite(str(tmp_path)).exercises
    assert exercise == mined.exercise


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (None, {}, "git init"),
        ({"README.md": ""}, {}, "has none of"),
        ({"pyproject.toml": PYPROJECT, "shop/a.py": ""}, {}, "has no tests"),
        (START, {"revision": "--all"}, "no branch, tag or commit --all"),
    ],
)
async def test_a_project_that_cannot_be_mined_gets_one_message(tmp_path, files, options, message):
    (repo := tmp_path / "repo").mkdir()
    if files:
        commit(repo, "Start", files)
    with pytest.raises(InputError, match=message):
        await findings_of(repo, tmp_path / "suite", **options)
    assert not (tmp_path / "suite").exists()


@pytest.mark.parametrize("kind", ["commits", "bugs"])
async def test_packages_that_cannot_be_had_get_one_message(mined, tmp_path, monkeypatch, kind):
    def offline(*_):
        raise BrokenExerciseError("The index is down.")

    monkeypatch.setattr("evaluator.languages.python.project.PythonProject.pin", offline)
    with pytest.raises(SetupError, match="The index is down"):
        await findings_of(mined.repo, tmp_path, kind=kind)
    assert not any(b"index" in data for data in contents(tmp_path).values())


async def test_a_folder_with_other_files_is_not_written_to(mined):
    with pytest.raises(InputError, match="no mined suite"):
        await findings_of(mined.repo, mined.repo)


async def test_a_project_over_the_limit_is_refused(mined, tmp_path, monkeypatch):
    monkeypatch.setattr("evaluator.mining.repository.MOST_FILES", 3)
    with pytest.raises(InputError, match="too large"):
        await findings_of(mined.repo, tmp_path)
