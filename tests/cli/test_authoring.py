import json

import pytest

from evaluator.errors import InputError
from evaluator.suites.scaffold import scaffold
from tests.product import cli, own_suite, starter
from tests.suites.trees import write


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.toolchain
def test_a_new_suite_and_each_added_task_validate_as_they_stand(tmp_path):
    suite = tmp_path / "my tasks"
    done = cli("new", suite, "--language", "php")
    assert f"evaluator validate '{suite}'" in done.stdout, done.stderr
    scaffold(suite)
    scaffold(suite, "цены", "rust")
    scaffold(suite, "json", "python")
    scaffold(suite, language="javascript")
    results = json.loads(cli("validate", suite, "--json").stdout)["exercises"]
    ids = ["javascript/task3", "php/task1", "php/task2", "python/json", "rust/цены"]
    assert [(r["exercise"], r["status"], r["tests_total"]) for r in results] == [
        (each, "ok", 5) for each in ids
    ]


@pytest.mark.parametrize(
    ("name", "language", "message"),
    [
        ("Task1", None, "already"),
        ("helpers", None, "helpers.php is in the way"),
        ("test1", None, "test1.php is in the way"),
        ("../up", None, "cannot name a task"),
        ("README", None, "README"),
        (None, "go", "no template"),
    ],
)
def test_a_refused_task_changes_nothing(tmp_path, name, language, message):
    write(tmp_path, {"prompts/task1.md": "Do.", "tests/test1.php": "1", "tests/helpers.php": "2"})
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        scaffold(tmp_path, name, language)
    assert contents(tmp_path) == before


def test_new_leaves_an_exercism_suite_alone(tmp_path):
    own_suite(tmp_path)
    done = cli("new", tmp_path)
    assert done.returncode == 2 and "Exercism layout" in done.stderr


def test_overlap_says_where_a_copy_is(tmp_path):
    record = json.dumps({"instruction": starter("go/unique-name").instructions.upper()})
    write(tmp_path, {"train.jsonl": f"{{}}\n{record}\n"})
    done = cli("overlap", "starter", "train.jsonl", cwd=tmp_path)
    assert "go/unique-name prompt reformatted 100% 1 train.jsonl:2" in " ".join(done.stdout.split())
    assert "1 of 12 exercises found in 1 file." in done.stdout

    done = cli("overlap", "starter", "train.jsonl", "--json", cwd=tmp_path)
    place = {"path": "train.jsonl", "line": 2, "match": "reformatted", "share": 1.0}
    part = {"exercise": "go/unique-name", "part": "prompt", "file": None}
    assert json.loads(done.stdout)["findings"] == [part | {"records": 1, "places": [place]}]


def test_a_missing_corpus_is_wrong_input(tmp_path):
    done = cli("overlap", "starter", "train.jsonl", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.endswith("error: Cannot read train.jsonl: No such file or directory.\n")
