"""What `mine` says before it mines, and what `suite.toml` can tell it."""

import json
from pathlib import Path

import pytest

from evaluator.errors import InputError, SetupError
from evaluator.sandbox import SandboxChoice
from tests.mining.repositories import (
    CORE,
    CRATES,
    ROUNDED_UP,
    commit,
    crates,
    findings_of,
    git,
    round_up,
    status_of,
    task_of,
)
from tests.product import cli
from tests.solvers.agent.trials import play

pytestmark = pytest.mark.toolchain

NEEDS_A_DATABASE = "def test_stored():\n    raise ConnectionError('port 5432 refused')\n"
SHELL_TEST = """. lib/count.sh
result=$([ "$(count {})" = {} ] || echo '<failure/>')
echo "<testcase classname='$0' name='counts'>$result</testcase>"
"""
OWN_COMMAND = """[test]
language = "shell"
command = '(echo "<testsuite>"; for t in checks/*; do sh $t; done; echo "</testsuite>") >report.xml'
report = "report.xml"
"""
USES_SERVICES = """import ctypes, os, subprocess

def said(*words):
    return subprocess.check_output(words, text=True).split()

def test_services():
    sql = "create table crates (n int); select current_user, current_database()"
    assert said("psql", "-qAt", os.environ["SHOP_DATABASE"], "-c", sql) == ["shop|stock"]
    get = ctypes.CDLL(None).shmget
    assert get(0, 4097, 0o1600) == get(0, ctypes.c_size_t((1 << 32) + 1), 0o1600) == -1
    assert get(0, 4096, 0o1600) >= 0
    assert said("redis-cli", "-u", os.environ["REDIS_URL"], "incr", "runs") == ["1"]
"""


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def suite(tmp_path):
    return tmp_path / "suite"


def configure(suite, text):
    suite.mkdir(exist_ok=True)
    (suite / "suite.toml").write_text(text)


def test_check_says_what_it_found_and_writes_nothing(repo, suite):
    others = {"web/package.json": "{}", "docs/package.json": "{}"}
    crates(repo, {"tests/test_db.py": NEEDS_A_DATABASE, **others})
    round_up(repo)
    commit(repo, "Explain", {"README.md": ""})
    done = cli("mine", repo, "--output", suite, "--check")
    assert (done.returncode, suite.exists()) == (0, False), done.stderr
    for said in (
        "Stack: python",
        "name their folder: web\n",
        "History: 1 of 3 commits could make tasks",
        "Runtime: python 3.",
        "Tests: 2 pass in",
        "Left out: 1 that fail",
        "1  ConnectionError: port 5432 refused",
        '[project]\nservices = ["postgresql"]\n',
        "Time: about",
    ):
        assert said in done.stdout
    done = cli("mine", repo, "--output", suite, "--json")
    assert json.loads(done.stdout)["project"]["passed"] == 2
    assert f"Trying {git(repo, 'rev-parse', '@~')[:12]} Round the count" in done.stderr
    assert "2 tests, 1 to fix" in done.stderr


async def test_a_fault_of_set_up_is_shown_whole_and_is_mended_by_the_lines_it_gives(repo, suite):
    crates(repo, {"crates/__init__.py": "import os\nMODE = os.environ['SHOP_MODE']\n"})
    round_up(repo)
    done = cli("mine", repo, "--output", suite)
    assert (done.returncode, suite.exists()) == (2, False)
    assert "KeyError: 'SHOP_MODE'" in done.stderr
    assert done.stderr.endswith(f'{suite}/suite.toml:\n\n[project]\nenv = {{ NAME = "value" }}\n')
    configure(suite, '[project]\nenv = { SHOP_MODE = "it\'s $HOME" }\n')
    exercise = await task_of(repo, suite)
    outcome, [attempt] = await play('echo "$SHOP_MODE"', exercise=exercise)
    assert (outcome, attempt.reply.text.strip()) == ("unsolved", "it's $HOME")


def test_a_database_with_no_tables_calls_for_a_command(repo, suite):
    crates(
        repo, {"crates/__init__.py": "import sqlite3\nsqlite3.connect('').execute('DROP TABLE a')"}
    )
    said = cli("mine", repo, "--output", suite, "--check").stderr
    assert "run the migrations first" in said and "[test]" in said, said


async def test_a_commit_whose_tests_cannot_run_is_not_recorded(repo, suite):
    crates(repo, {"crates/__init__.py": "import gone_since\n"})
    tried = round_up(repo)
    commit(repo, "Mend", {"crates/__init__.py": ""})
    with pytest.raises(SetupError, match="gone_since"):
        await findings_of(repo, suite)
    assert tried not in (suite / "mining.jsonl").read_text()


async def test_a_rejection_is_tried_again_under_other_settings(repo, suite):
    test = "import os\n\ndef test_mode():\n    assert 'SHOP_MODE' in os.environ\n"
    crates(repo)
    round_up(repo, {"tests/test_mode.py": test})
    assert not any(each.exercise for each in await findings_of(repo, suite))
    assert not any(each.new for each in await findings_of(repo, suite))
    configure(suite, '[project]\nenv = { SHOP_MODE = "" }\n')
    await task_of(repo, suite)


async def test_any_stack_is_mined_with_a_command_and_patterns(repo, suite):
    def project(sum, *tests):
        checks = {f"checks/{n}.t": SHELL_TEST.format(n, wanted) for n, wanted in tests}
        return {"lib/count.sh": f"count() {{ echo $(({sum} / 12)); }}\n", **checks}

    commit(repo, "Start", {**project("$1", (12, 1)), "install.sh": ""})
    commit(repo, "Round crates up", project("($1 + 11)", (13, 2)))
    with pytest.raises(InputError, match=r"suite.toml:\n\n\[test\]\nlanguage = "):
        await findings_of(repo, suite)
    configure(suite, OWN_COMMAND)
    with pytest.raises(InputError, match=r"no tests(.|\n)*\[project\]\ntests = "):
        await findings_of(repo, suite)
    configure(suite, f'{OWN_COMMAND}[project]\ntests = ["./checks/"]\nsource = ["lib/**/*.sh"]\n')
    exercise = await task_of(repo, suite)
    assert (exercise.language, list(exercise.stub)) == ("shell", ["lib/count.sh"])
    assert [exercise.may_write(p) for p in ("lib/a.sh", "install.sh", "checks/a.t")] == [1, 0, 0]
    assert await status_of(exercise, exercise.reference) == "passed"
    assert await status_of(exercise, exercise.stub) == "failed"


async def test_the_example_mines_a_ruby_project(repo, suite):
    test = "require 'crates'\nclass CratesTest < Minitest::Test\n{}end\n"
    dozen = "  def test_dozen\n    assert_equal 1, Crates.count(12)\n  end\n"
    spare = "  def test_spare\n    assert_equal 11, Crates.spare(13)\n  end\n"
    source = "module Crates\n  def self.count(n) = n / 12\n{}end\n"
    commit(
        repo, "Start", {"lib/crates.rb": source.format(""), "test/a_test.rb": test.format(dozen)}
    )
    solved = {"lib/crates.rb": source.format("  def self.spare(n) = -n % 12\n")}
    commit(repo, "Count the spare places", {**solved, "test/a_test.rb": test.format(dozen + spare)})
    configure(suite, (Path(__file__).parents[2] / "examples/ruby/suite.toml").read_text())
    exercise = await task_of(repo, suite)
    assert "def self.spare(n)\n" in exercise.instructions
    assert exercise.instructions.endswith("test_spare\n```\n")
    assert await status_of(exercise, solved) == "passed"
    assert await status_of(exercise, exercise.stub) == "failed"


async def test_a_command_replaces_a_built_in_runner_and_keeps_its_packages(repo, suite):
    crates(repo, {"tests/test_db.py": NEEDS_A_DATABASE})
    round_up(repo)
    command = "python -m pytest -k 'not stored' --junitxml=out.xml"
    configure(suite, f'[test]\nlanguage = "python"\ncommand = "{command}"\nreport = "out.xml"\n')
    exercise = await task_of(repo, suite)
    assert (exercise.runner, exercise.left_out) == ("command", ())


async def test_each_test_run_and_an_agent_get_fresh_services(repo, suite):
    crates(repo, {"tests/test_services.py": USES_SERVICES})
    round_up(repo)
    address = "postgresql://shop:secret@localhost/stock"
    lines = f'services = ["postgresql", "redis"]\nenv = {{ SHOP_DATABASE = "{address}" }}\n'
    configure(suite, f"[project]\n{lines}")
    exercise = await task_of(repo, suite)
    assert exercise.left_out == ()
    command = f"python -m pytest -q | tail -1; printf '{ROUNDED_UP[CORE]}' >{CORE}"
    outcome, [attempt] = await play(command, exercise=exercise)
    assert (outcome, attempt.reply.text[:8]) == ("solved", "2 passed")
    with pytest.raises(SetupError, match="need the bubblewrap sandbox"):
        await findings_of(repo, suite, sandbox=SandboxChoice.NONE)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('services = ["postgres"]', "should be postgresql or redis"),
        ("runtime = 3.10", "should be text in quotes"),
        ('runtime = "latest"', "should be a version"),
        ('source = "lib/*"', "should be a list"),
        ('sources = ["lib/*"]', "Did you mean source"),
        ('env = { "A B" = "" }', "should be a variable's name"),
        ('source = ["nowhere/*"]', "no source"),
    ],
)
async def test_a_slip_in_the_settings_is_named(repo, suite, line, message):
    commit(repo, "Start", CRATES)
    configure(suite, f"[project]\n{line}\n")
    with pytest.raises(InputError, match=message):
        await findings_of(repo, suite)
