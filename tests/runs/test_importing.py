"""Results of Aider's benchmark, as a run."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
import yaml
from evaluator_client import ServiceError, v1

from tests.product import CLAMP, cli, cli_runs, finished, spec

RESULTS = {
    CLAMP: {"tests_outcomes": [False, False], "num_malformed_responses": 2},
    "go/a": {"tests_outcomes": [True], "cost": 0.25, "prompt_tokens": 70},
    "go/b": {"tests_outcomes": [False, True], "cost": 0.5, "prompt_tokens": 30},
}


def benchmark(folder, results):
    for exercise, result in results.items():
        place = folder / exercise.replace("/", "/exercises/practice/")
        place.mkdir(parents=True)
        usual = {"model": "gpt-4o", "edit_format": "diff", "cost": 0.0, "duration": 2.0}
        text = result if isinstance(result, str) else json.dumps(usual | result)
        (place / ".aider.results.json").write_text(text)
        (place / ".aider.chat.history.md").write_text("private")
    return folder


@pytest.mark.toolchain
def test_imported_results_are_scored_marked_and_compared(client, address, home, tmp_path):
    [run] = cli_runs("import", benchmark(tmp_path, RESULTS), "--server", address)
    summary = run["summary"]
    assert (run["state"], summary["solved"], summary["solved_first_attempt"]) == ("succeeded", 2, 1)
    assert (summary["usage"]["cost"], summary["usage"]["prompt_tokens"]) == (0.75, 100)
    assert (summary["well_formed"]["total"], summary["usage"]["completion_tokens"]) == (1, None)
    sent = {path.name for path in (home / "uploads").glob("*/*/**/*") if path.is_file()}
    assert sent == {".aider.results.json"}
    assert len(client.get_trial(run["id"], "go/b").attempts) == 2
    assert "gpt-4o (imported)" in cli("list", "--server", address).stdout
    done = cli("compare", finished(client, spec()).id, run["id"], "--json", "--server", address)
    [found] = json.loads(done.stdout)["comparisons"]
    assert (found["pairs"], found["only_a"]) == (1, 1)


def test_a_row_keeps_the_date_the_editor_and_the_well_formed_rate_through_a_rebuild(tmp_path):
    architect = {"edit_format": "architect", "editor_model": "small", "editor_edit_format": "diff"}
    results = {
        name: {"num_malformed_responses": 0, "cost": 0.25, **architect, **result}
        for name, result in RESULTS.items()
    }
    folder = benchmark(tmp_path / "2025-03-04-10-20-30--pair", results)
    env = os.environ | {"EVALUATOR_HOME": str(tmp_path / "home")}
    [run] = json.loads(cli("import", folder, "--json", env=env).stdout)["runs"]
    assert run["summary"]["strict_well_formed"]["total"] == 0
    database = tmp_path / "home" / "evaluator.sqlite"
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE runs SET scoring = 'older rules'")
        db.execute("DELETE FROM tallies")
    [row] = yaml.safe_load(cli("export", run["id"], "--format", "aider-yaml", env=env).stdout)
    expected = {
        "dirname": folder.name,
        "date": "2025-03-04",
        **architect,
        "pass_rate_1": 33.3,
        "pass_rate_2": 66.7,
        "percent_cases_well_formed": 66.7,
        "num_malformed_responses": 2,
        "total_cost": 1.0,
    }
    assert {key: row.get(key) for key in expected} == expected


def test_aiders_own_crash_is_an_error_that_cannot_be_resumed_or_regraded(client, tmp_path):
    crash = json.dumps({"exception": "Traceback:\n  ...\nOSError: no room\n"})
    run = finished(client, v1.RunSpec(imported=str(benchmark(tmp_path, RESULTS | {"go/c": crash}))))
    assert (run.summary.errors, run.summary.unsolved) == (1, 1)
    assert client.get_trial(run.id, "go/c").error.endswith("OSError: no room")
    with pytest.raises(ServiceError, match="was imported"):
        client.resume_run(run.id)
    with pytest.raises(ServiceError, match="was imported"):
        client.create_run(v1.RunSpec(regrade=run.id))


@pytest.mark.parametrize(
    ("results", "said"),
    [
        ({}, "holds no results"),
        ({"go/a": '{"tests_outcomes": [tr'}, "go/exercises/practice/a/.* is not JSON"),
        ({"go/a": "{}"}, "has no tests_outcomes"),
        ({"go/a": "[]"}, "its content is not as Aider writes it"),
        ({"go/a": {"tests_outcomes": ["false"]}}, "tests_outcomes is not as Aider writes it"),
        ({"go/a": {"tests_outcomes": [True], "cost": float("nan")}}, "cost is not"),
    ],
)
def test_a_folder_that_cannot_be_read_whole_stores_nothing(client, tmp_path, results, said):
    with pytest.raises(ServiceError, match=said):
        client.create_run(v1.RunSpec(imported=str(benchmark(tmp_path, results))))
    assert not list(client.list_runs())
