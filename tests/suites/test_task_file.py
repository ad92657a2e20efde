"""Loading a suite from a JSON Lines file."""

import json

import pytest

from evaluator.errors import InputError
from evaluator.runners.junit_xml import from_junit_xml
from evaluator.suites import load_suite, select, suite_names
from tests.product import cli
from tests.suites.samples import DOUBLE, json_lines
from tests.suites.trees import write, write_exercise

OWN = {
    "id": "add",
    "language": "Python",
    "instructions": "Add.",
    "stub": {"add.py": ""},
    "tests": {"test_add.py": "def test_add(): pass"},
}


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ([], "not a JSON object"),
        (DOUBLE, "line 1 has the id python/Own-0 too"),
        (DOUBLE | {"task_id": None}, '"task_id" is missing'),
        (DOUBLE | {"task_id": "x" * 300}, '"task_id" is longer'),
        (DOUBLE | {"test": 3}, '"test" must be a string'),
        (DOUBLE | {"entry_point": "a b"}, '"entry_point" must be the name'),
        (DOUBLE | {"base_input": [1], "plus_input": []}, '"base_input" must be a list'),
        (DOUBLE | {"buggy_solution": "x"}, '"task_id" must be LANGUAGE/NUMBER'),
        (OWN | {"test": {}}, '"test" is no field of a task. Did you mean tests'),
        (OWN | {"language": "perl"}, r'"language" must be one of .*\[test\]'),
        (OWN | {"tests": {}}, '"tests" needs a file'),
        (OWN | {"stub": {"../add.py": ""}}, '"stub" has the path'),
        (OWN | {"support": {"add.py": ""}}, 'which is in "stub" too'),
        (OWN | {"support": {"add.py/x": ""}}, "is a file"),
        (OWN | {"reference": {"other.py": ""}}, 'which "stub" lacks'),
        (OWN | {"tags": "easy"}, '"tags" must be a list'),
    ],
)
def test_a_wrong_line_is_named_with_its_field(tmp_path, row, said):
    with pytest.raises(InputError, match=f"a.jsonl, line 2: .*{said}"):
        load_suite(str(json_lines(tmp_path / "a.jsonl", DOUBLE, row)))


def test_tasks_keep_the_digests_that_stored_runs_resume_by(tmp_path):
    suite = load_suite(str(json_lines(tmp_path / "a.jsonl", DOUBLE, OWN)))
    assert [e.digest[:16] for e in suite.exercises] == ["053162477574b9dc", "80d2ccbbcb7e89a8"]


def test_a_file_gives_the_same_tasks_however_it_was_saved(tmp_path):
    def digests(path):
        return [each.digest for each in load_suite(str(path)).exercises]

    clean = digests(json_lines(tmp_path / "a.jsonl.gz", DOUBLE, OWN))
    text = "\r\n\r\n".join(json.dumps(row, sort_keys=True) + " " for row in (OWN, DOUBLE))
    for encoding in ("utf-8-sig", "utf-16"):
        assert digests(write(tmp_path, {"b.jsonl": text.encode(encoding)}) / "b.jsonl") == clean
    edited = json_lines(tmp_path / "c.jsonl", DOUBLE | {"test": "assert 1"}, OWN | {"tier": "a"})
    assert not set(digests(edited)) & set(clean)


def test_a_cut_or_empty_file_is_refused(tmp_path):
    path = json_lines(tmp_path / "a.jsonl.gz", DOUBLE)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot read"):
        load_suite(str(path))
    with pytest.raises(InputError, match="holds no tasks"):
        load_suite(str(json_lines(path)))


def test_a_task_is_found_by_its_own_id_too(tmp_path):
    suite = load_suite(str(json_lines(tmp_path / "a.jsonl", DOUBLE, OWN)))
    for typed in ("Own/0", "Own-0", "python/Own-0"):
        assert [each.id for each in select(suite, exercises=[typed])] == ["python/Own-0"]


def test_every_named_suite_is_listed():
    listed = {each["name"]: each for each in json.loads(cli("suites", "--json").stdout)["suites"]}
    assert listed.keys() == set(suite_names())
    assert (listed["starter"]["exercises"], listed["humaneval"]["licence"]) == (12, "MIT")


def test_c_is_not_taken_for_cpp(tmp_path):
    files = dict.fromkeys(("add.c", "add.h", "test_add.c"), "int x;")
    write_exercise(tmp_path, files, {"solution": ["add.c", "add.h"], "test": ["test_add.c"]})
    with pytest.raises(InputError, match=r"under \[test\] in suite.toml"):
        load_suite(str(tmp_path))


def test_a_slip_below_the_lists_of_files_does_no_harm(tmp_path):
    clean = load_suite(str(write_exercise(tmp_path)))
    config = tmp_path / ".meta/config.json"
    config.write_text(config.read_text()[:-1] + ', "blurb": "Add." "source": "us"}')
    assert load_suite(str(tmp_path)) == clean


def test_a_junit_report_survives_control_bytes_and_passes_only_what_ran():
    report = b"""<?xml version="1.0" encoding="UTF-8"?><testsuite>
    <testcase name="a" status="run"><system-out>\x1b[1m&#27;&#x0;\xff</system-out></testcase>
    <testcase name="b" status="notrun"/><testcase name="c" status="disabled"/>
    <testcase name="d" status="fail"/></testsuite>"""
    outcomes = [case.outcome for case in from_junit_xml(report)]
    assert outcomes == ["passed", "skipped", "skipped", "failed"]
