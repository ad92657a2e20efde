import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import yaml
from evaluator_client import to_dict

from evaluator.analysis.exports import FORMATS, Export
from evaluator.analysis.results import AttemptRecord
from evaluator.attempt import Ending, Reply, Usage
from evaluator.service.convert import trial_message
from evaluator.service.documents import trial_documents
from tests.analysis.made_runs import SECRET, MadeRuns, attempt, informed_retry, trial, trials


def written(kind, made):
    return {path: data.decode() for path, data in FORMATS[kind].write(Export(made.documents()))}


def exported(kind, made_trials, name="m", **spec):
    made = MadeRuns()
    made.add(name, made_trials, **spec)
    return written(kind, made)[""]


def test_tsv_has_a_line_for_each_trial():
    assert exported("tsv", trials("sue")).splitlines() == [
        "model\ttask\ttg_tps\twall_s\ttokens\tresult",
        "m\tpython/e000\t10.0\t2.0\t20\tPASS 5/5",
        "m\tpython/e001\t10.0\t4.0\t40\tFAIL 3/5",
        "m\tpython/e002\t\t\t\tERROR",
    ]


def test_runs_of_one_model_get_names_that_read_well():
    made = MadeRuns()
    made.add("m", trials("s"))
    made.add("m", trials("s"), regrade="run0")
    made.add("m", trials("s"), conditions={"edit_format": "whole"})
    lines = written("aider-yaml", made)[""].splitlines()
    names = [line.removeprefix("  model: ") for line in lines if line.startswith("  model: ")]
    assert names == ["m · diff", "m · diff (regrade)", "m · whole"]


@pytest.mark.parametrize("kind", ["csv", "tsv"])
@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", " \n=", "＝"])
def test_no_cell_is_a_formula_or_holds_a_control_character(kind, start):
    text = f'{start}cmd|"/c calc"!A1,\t=1\n=2\x1b[2J'
    table = exported(kind, [trial(text, error=text)], name=text, label=text)
    header, row = csv.reader(io.StringIO(table), delimiter="," if kind == "csv" else "\t")
    assert len(header) == len(row) and all(cell.isprintable() for cell in row)
    assert {cell[0] for cell in row if "cmd" in cell} == {"'"}


def test_junit_is_valid_whatever_the_tests_print():
    noise = "\x00\x1b[31m]]><b>&\ufffe\ud800"
    made = [
        trial("go/a", attempt(1, False, output=noise)),
        trial("go/b", error=noise),
        *trials("s"),
    ]
    root = ElementTree.fromstring(exported("junit", made, name=noise).encode())
    assert root.attrib == {"tests": "3", "failures": "1", "errors": "1", "skipped": "0"}
    failure = root.find(".//failure")
    assert failure.get("message") == "failed_tests: 3/5 tests passed"
    assert failure.text == "\\x00\\x1b[31m]]><b>&\\ufffe\ufffd"


def test_aider_yaml_has_the_leaderboard_keys():
    text = exported("aider-yaml", trials("sssue"), name="no: yes")
    [row] = yaml.safe_load(text)
    assert text.startswith("# Partial")
    wanted = {"model": "no: yes", "test_cases": 4, "total_tests": 5, "pass_rate_2": 75.0}
    wanted |= {"pass_num_1": 3, "total_cost": 0.05, "seconds_per_case": 2.5}
    assert row.items() >= (wanted | {"percent_cases_well_formed": 100.0}).items()


def test_what_was_not_measured_is_left_out():
    made = [trial("go/a", attempt(1, True, usage=Usage()))]
    [row] = yaml.safe_load(exported("aider-yaml", made))
    assert not row.keys() & {"total_cost", "prompt_tokens", "seconds_per_case", "lazy_comments"}
    line = json.loads(exported("jsonl", made))
    assert not line.keys() & {"cost", "steps", "tests_broken"} and line["tests_passed"] == 5
    assert line["attempts"][0]["usage"] == {}


@pytest.mark.parametrize(
    ("ending", "usage", "cost"),
    [
        (Ending.CONTEXT_OVERFLOW, Usage(), 0.01),
        (Ending.EMPTY, Usage(seconds=1), 0.01),
        (Ending.EMPTY, Usage(prompt_tokens=100), None),
        (Ending.TRUNCATED, Usage(seconds=1), None),
        (Ending.COMPLETE, Usage(), None),
    ],
)
def test_only_a_reply_that_may_have_been_billed_makes_the_cost_unknown(ending, usage, cost):
    retry = replace(attempt(2, False), reply=Reply("", ending=ending, usage=usage))
    [row] = yaml.safe_load(exported("aider-yaml", [trial("go/a", attempt(1, False), retry)]))
    assert row.get("total_cost") == cost


def test_each_run_gets_a_folder_of_its_own():
    made = MadeRuns()
    for name, edit_format in (
        ("../a/b", "diff"),
        ("../a/b", "whole"),
        ("c d", "diff"),
        ("C/d", ""),
    ):
        made.add(name, trials("s"), conditions={"edit_format": edit_format})
    files = written("files", made)
    assert {path.split("/")[0] for path in files} == {
        "a_b_diff",
        "a_b_whole",
        "c_d-run2",
        "C_d-run3",
    }
    assert files["a_b_diff/python/e000/attempt-1/code/a.py"] == "reply"


def test_an_address_is_published_without_its_secrets():
    text = exported("junit", trials("s"), conditions={"api_base": "https://me:pw@host/v1?key=k"})
    assert 'value="https://host/v1"' in text


def test_junit_shows_a_flagged_pass_with_its_line():
    case = ElementTree.fromstring(exported("junit", [trial("go/a", *informed_retry())]).encode())
    [note] = case.find(".//testcase")
    assert note.tag == "system-out"
    assert note.text == f"Flagged pass: test_literal at a.py:1: if x == '{SECRET}'"


@pytest.mark.parametrize("kind", ["jsonl", "junit", "files"])
def test_hidden_tests_stay_out_of_retries_steps_and_flagged_lines(kind):
    made = MadeRuns()
    made.add("m", [trial("go/a", *informed_retry())])
    assert SECRET in str(written(kind, made))
    hidden = made.documents(hide_tests=True)
    assert SECRET not in str((hidden, list(FORMATS[kind].write(Export(hidden)))))


def test_a_trial_is_exported_as_the_api_shows_it():
    first, retry = informed_retry("é\ud800")
    reply = replace(first.reply, sent={"stop": ("a",)}, ending=Ending.TRUNCATED)
    edit = replace(first.edit, files={"b": "\ud800", "a": ""})
    unjudged = replace(retry, number=3, edit=None, verdict=None)
    record, _ = trial("go/a", replace(first, reply=reply, edit=edit), retry, tier="t", tags=("x",))
    record = record.with_attempt(AttemptRecord.of(unjudged))
    for told in ([replace(first, reply=reply, edit=edit), retry, unjudged], None):
        [document] = trial_documents([(record, told)])
        shown = to_dict(trial_message(record, told))
        assert json.dumps(document).startswith(json.dumps(shown)[:-1])
