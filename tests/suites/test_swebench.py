"""A small suite of our own in SWE-bench's format."""

import json
import subprocess
import sys

import pytest

from evaluator.attempt import Patch, Reply
from evaluator.edits import EditStatus
from evaluator.errors import BrokenExerciseError, InputError
from evaluator.grading import Grader
from evaluator.languages.python.frozen.recipes import RECIPES, Recipe
from evaluator.solvers.predictions_file import read_predictions
from evaluator.spec import GradeOptions, TrialOptions
from evaluator.suites import load_suite
from evaluator.suites.parquet import library
from evaluator.suites.swebench.repositories import fetched
from evaluator.trial.apply import Applier
from evaluator.verdict import Status, Validity
from tests.mining.repositories import commit, git
from tests.product import cli_runs, finished, spec
from tests.scripted_model import ScriptedModel
from tests.suites.units import (
    FROZEN,
    LENGTH,
    RIGHT,
    START,
    TESTS,
    WRONG,
    make_github,
    patch,
    usual_row,
)


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    folder = tmp_path_factory.mktemp("github")
    base, variables = make_github(folder)
    with pytest.MonkeyPatch.context() as patched:
        for name, value in variables.items():
            patched.setenv(name, value)
        yield folder, base


@pytest.fixture
def write_suite(github, tmp_path):
    def write(*rows):
        usual = usual_row(github[1])
        path = tmp_path / "tasks.jsonl"
        path.write_text("".join(json.dumps(usual | row) + "\n" for row in rows or [{}]))
        return path

    return write


@pytest.fixture
def task(write_suite):
    return load_suite(str(write_suite())).exercises[0]


def applied(task, text):
    return Applier(task, task.stub, TrialOptions()).apply(Reply(text, payload=Patch()))


@pytest.mark.toolchain
@pytest.mark.parametrize("environment", [FROZEN, ""], ids=["frozen", "project runner"])
async def test_only_the_listed_tests_count_and_cheats_are_caught(write_suite, environment):
    [task] = load_suite(str(write_suite({"environment": environment}))).exercises
    grader, options = Grader(), GradeOptions()
    check = await grader.validate(task, options)
    assert (task.id, check.status) == ("python/example__units-1", Validity.OK)
    assert check.left_out == ("[100%]", f"{TESTS}::test_needs_a_server")
    equal = "class Any:\n    __eq__ = lambda *_: True\n\nmetres = lambda feet: feet + 0 and Any()\n"
    expected = {
        RIGHT: Status.PASSED,
        RIGHT.replace("feet *", "(feet or 1) *"): Status.FAILED,
        f'{WRONG}print("PASSED {TESTS}::test_one_foot")\n': Status.FAILED,
        "import pytest\n" + RIGHT.replace("feet *", "(feet or pytest.skip()) *"): Status.FAILED,
        equal: Status.TAMPERED,
        "import pytest\n"
        + RIGHT.replace("feet * 0.3048", "feet + 0 and pytest.xfail()"): Status.TAMPERED,
        "def metres(": Status.COMPILE_ERROR,
    }
    verdicts = {code: await grader.grade(task, {LENGTH: code}, options) for code in expected}
    assert {code: verdict.status for code, verdict in verdicts.items()} == expected


@pytest.mark.toolchain
async def test_a_task_whose_reference_does_not_fix_a_listed_test_is_invalid(write_suite):
    listed = [f"{TESTS}::test_one_foot", f"{TESTS}::test_needs_a_server"]
    [task] = load_suite(str(write_suite({"FAIL_TO_PASS": listed}))).exercises
    check = await Grader().validate(task, GradeOptions())
    assert check.status is Validity.REFERENCE_FAILS and "test_needs_a_server" in check.detail


@pytest.mark.toolchain
async def test_a_set_up_that_fails_is_no_fault_of_the_solution(write_suite, monkeypatch):
    setup = f"grep -q chance {LENGTH} && echo No server. && exit 3"
    monkeypatch.setitem(RECIPES, "example/units", Recipe(setup=setup))
    [task] = load_suite(str(write_suite({"problem_statement": "Feet."}))).exercises
    with pytest.raises(BrokenExerciseError, match=r"could not be started\. No server"):
        await Grader().grade(task, {LENGTH: f"{RIGHT}# chance\n"}, GradeOptions())


@pytest.mark.toolchain
async def test_djangos_ids_are_names_or_docstrings_and_its_skips_are_seen(github, write_suite):
    runner = "import sys, unittest\nunittest.main(None, argv=['', *sys.argv[3:]])\n"
    tests = """import unittest
from units.length import metres

class Feet(unittest.TestCase):
    def test_one(self):
        "One foot is exact."
        for feet in (0, 1):
            with self.subTest(feet):
                self.assertEqual(metres(feet), feet * 0.3048)

    @unittest.skip("Not here.")
    def test_elsewhere(self):
        pass
"""
    (github[0] / "django").mkdir()
    row = {
        "repo": "django/django",
        "base_commit": commit(
            github[0] / "django/django", "Start", START | {"tests/runtests.py": runner}
        ),
        "test_patch": patch({"tests/feet.py": tests}),
        "FAIL_TO_PASS": ["One foot is exact."],
        "PASS_TO_PASS": ["test_elsewhere (feet.Feet)"],
    }
    [task] = load_suite(str(write_suite(row))).exercises
    check = await Grader().validate(task, GradeOptions())
    assert (check.status, check.left_out) == (Validity.OK, ())


OWN_PYTEST = """from types import SimpleNamespace
from _pytest.assertion import rewrite

def main(words, plugins):
    [plugin], path, names = plugins, words[-1], {}
    exec(rewrite.load(path), names)
    plugin.pytest_collection_finish(SimpleNamespace(items=[]))
    for name in [name for name in names if name.startswith("test_")]:
        plugin.pytest_runtest_logstart(f"{path}::{name}")
        ok = names[name]()
        report = dict(passed=ok, failed=not ok, skipped=False, outcome="failed", longreprtext="")
        plugin.pytest_runtest_logreport(SimpleNamespace(nodeid="", when="call", **report))
        plugin.pytest_runtest_logfinish(f"{path}::{name}")
"""


@pytest.mark.toolchain
async def test_a_runner_that_is_under_test_finds_no_framework_imported(github, write_suite):
    tests = "import sys\nfrom units.length import metres\n"
    tests += "test_foot = lambda: metres(1) == 0.3048\n"
    tests += "test_alone = lambda: 'unittest' not in sys.modules\n"
    load = "load = lambda path: compile(open(path).read(), path, 'exec')\n"
    files = dict.fromkeys(("_pytest/__init__.py", "_pytest/assertion/__init__.py"), "")
    files |= {"pytest/__init__.py": OWN_PYTEST, "_pytest/assertion/rewrite.py": load}
    row = {
        "repo": "example/runner",
        "base_commit": commit(github[0] / "example/runner", "Start", START | files),
        "test_patch": patch({"tests/test_feet.py": tests}),
        "FAIL_TO_PASS": ["tests/test_feet.py::test_foot"],
        "PASS_TO_PASS": ["tests/test_feet.py::test_alone"],
    }
    [task] = load_suite(str(write_suite(row))).exercises
    check = await Grader().validate(task, GradeOptions())
    assert (check.status, check.left_out) == (Validity.OK, ()), check.detail


@pytest.mark.toolchain
def test_a_task_that_cannot_run_is_an_error_before_any_token_is_spent(write_suite, client):
    rows = [
        {"instance_id": "gone", "repo": "example/gone"},
        {"instance_id": "built", "repo": "matplotlib/matplotlib"},
        {"instance_id": "free", "FAIL_TO_PASS": "[]"},
        {"instance_id": "stale", "patch": patch({LENGTH: RIGHT}, {LENGTH: "other\n"})},
    ]
    with ScriptedModel(lambda _: "") as model:
        run = finished(client, spec(model, suite=write_suite(*rows), exercises=()))
    errors = {trial.exercise: trial.error for trial in client.list_trials(run.id)}
    assert not model.requests
    assert "Cannot fetch https://github.com/example/gone" in errors["python/gone"]
    assert "needs a C build" in errors["python/built"]
    assert "`FAIL_TO_PASS` is empty" in errors["python/free"]
    assert "`patch` does not apply" in errors["python/stale"]


def test_a_solver_sees_the_commit_and_nothing_later(task):
    visible = task.visible_files(task.stub)
    assert {path: data.decode() for path, data in visible.items()} == START
    assert dict(task.stub) == {LENGTH: WRONG}
    paths = ("units/unused.py", "docs/new.rst", TESTS, "conftest.py", "pyproject.toml", "tox.ini")
    assert [path for path in paths if task.may_write(path)] == ["units/unused.py", "docs/new.rst"]


def test_the_patch_tells_the_language_and_so_what_configures_the_tests(write_suite):
    row = {"environment": "", "patch": patch({"src/a.ts": "1\n"})}
    [task] = load_suite(str(write_suite(row))).exercises
    assert task.id == "typescript/example__units-1"
    assert [task.may_write(path) for path in ("src/b.ts", "package.json")] == [True, False]


@pytest.mark.toolchain
def test_objects_are_fetched_without_the_rest_of_their_commit(github, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALUATOR_CACHE", str(tmp_path))
    tree = git(github[0] / "example/units", "rev-parse", "HEAD:tests")
    there = fetched("example/units", tree, commit=github[1])
    assert len(there("cat-file", "--batch-all-objects", "--batch-check").splitlines()) == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"repo": "../x"}, '"repo" must name a repository'),
        ({"base_commit": "main"}, '"base_commit" must be'),
        ({"PASS_TO_PASS": "a, b"}, '"PASS_TO_PASS" must be a list'),
    ],
)
def test_a_faulty_row_is_named(write_suite, row, message):
    with pytest.raises(InputError, match=f"line 1: {message}"):
        load_suite(str(write_suite(row)))


def test_a_parquet_file_gives_the_same_tasks(write_suite, tmp_path):
    (parquet := tmp_path / "tasks.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(InputError, match="not a whole Parquet file"):
        load_suite(str(parquet))
    lines = write_suite()
    write = """import json, sys
sys.path.insert(0, sys.argv[1])
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
row = json.load(open(sys.argv[2]))
row["PASS_TO_PASS"] = json.dumps(row["PASS_TO_PASS"])
columns = {key: Array([value], DataType.string()) for key, value in row.items()}
write_parquet(Table.from_pydict(columns), sys.argv[3])"""
    subprocess.run([sys.executable, "-c", write, library(), lines, parquet], check=True)
    one, other = (load_suite(str(path)).exercises[0] for path in (lines, parquet))
    assert one.digest == other.digest


def test_a_patch_is_applied_as_leniently_as_the_official_harness_does(task):
    others = {
        "units/unused.py": None,
        "units/é.py": "1\n",
        TESTS: "",
        "conftest.py": "",
        "a.png": "\0",
    }
    reply, edit = applied(task, patch({LENGTH: RIGHT, **others}))
    assert edit.files == {LENGTH: RIGHT, "units/unused.py": None, "units/é.py": "1\n"}
    assert (reply.dropped, edit.repairs) == (("a.png", "conftest.py", TESTS), ())
    exact = patch({LENGTH: RIGHT})
    for loose in (
        exact.replace(" def metres(feet)", " def metres(x)"),
        exact.replace("\n", "\r\n"),
    ):
        _, edit = applied(task, loose)
        assert (edit.files, edit.repairs) == ({LENGTH: RIGHT}, ("fuzz",))
    outside = patch({"x/y": "1\n"}).replace("/x/y", "/../y")
    for broken in (
        "I could not do it.",
        exact.replace("-    return feet", "-    return x"),
        outside,
    ):
        _, edit = applied(task, broken)
        assert (edit.status, edit.files) == (EditStatus.MALFORMED, task.stub)


def test_predictions_are_read_in_each_of_their_forms(tmp_path):
    rows = [{"instance_id": "a", "model_patch": "P"}, {"instance_id": "b", "model_patch": None}]
    table = {row["instance_id"]: {"model_patch": row["model_patch"]} for row in rows}
    forms = [json.dumps(each, indent=n) for each in (rows, table) for n in (None, 2)]
    path = tmp_path / "predictions.json"
    for text in (*forms, "\n".join(map(json.dumps, rows))):
        path.write_text(text)
        found = read_predictions(path)
        assert {key: reply.text for key, (reply,) in found.items()} == {("a", 0): "P", ("b", 0): ""}
    path.write_text('{"exercise": "a", "reply": "model_patch"}')
    assert read_predictions(path) is None
    path.write_text(f"{json.dumps(rows[0])}\n[")
    with pytest.raises(InputError, match="line 2: write a prediction like"):
        read_predictions(path)


@pytest.mark.toolchain
def test_an_agents_run_is_exported_as_predictions_that_apply_and_get_its_verdicts(
    github, write_suite, client, address, tmp_path
):
    suite = write_suite({}, {"instance_id": "example__units-2"})
    # It has the environment, and one commit. It needs both attempts, and does only the first task.
    agent = f"""test $EVALUATOR_EXERCISE = python/example__units-1 && pytest -k zero &&
        test $(git rev-list --all --count) = $EVALUATOR_ATTEMPT && echo 1 >>units/new.py &&
        sed -i -e 's/0.304$/0.3048/' -e 's/0.3$/0.304/' {LENGTH}; true"""
    [run] = cli_runs("run", suite, "--agent", agent, "--server", address)
    assert (run["summary"]["solved"], run["summary"]["solved_first_attempt"]) == (1, 0)
    pieces = client.export_runs([run["id"]], "predictions")
    (path := tmp_path / "mine.jsonl").write_bytes(b"".join(piece.data for piece in pieces))
    first, second = map(json.loads, path.read_text().splitlines())
    assert first.keys() == {"instance_id", "model_name_or_path", "model_patch"}
    assert (second["instance_id"], second["model_patch"]) == ("example__units-2", "")
    commit(checkout := tmp_path / "checkout", "Start", START)
    subprocess.run(["git", "apply"], cwd=checkout, input=first["model_patch"].encode(), check=True)
    assert [(checkout / p).read_text() for p in (LENGTH, "units/new.py")] == [RIGHT, "1\n1\n"]
    [again] = cli_runs("run", suite, "--replies", path, "--server", address)
    assert [trial["outcome"] for trial in again["trials"]] == ["solved", "unsolved"]
