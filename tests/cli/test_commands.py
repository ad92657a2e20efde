import json
import os
import subprocess
import sys

import pytest

from tests.product import (
    CLAMP,
    cli,
    cli_runs,
    free_address,
    model_flags,
    own_suite,
    right,
    started,
)
from tests.scripted_model import Completion, ScriptedModel

pytestmark = pytest.mark.toolchain


def test_a_run_is_printed_listed_shown_and_deleted(tmp_path):
    own_suite(tmp_path / "mine")
    done = cli("run", "mine", "--label", "first", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "reference (baseline)" in done.stdout and "100.0%" in done.stdout
    assert "--model" in done.stderr

    [listed] = cli_runs("list")
    [shown] = cli_runs("show", listed["id"][:4])
    assert shown == listed | {"trials": shown["trials"]} and "trials" not in listed
    assert (shown["model"], shown["state"]) == ("reference", "succeeded")
    counts = dict.fromkeys(("trials", "solved", "solved_first_attempt", "well_formed_replies"), 1)
    rates = {"errors": 0, "replies": 1, "solve_rate": 1.0, "well_formed_rate": 1.0}
    assert shown["summary"].items() >= (counts | rates).items()
    [trial] = shown["trials"]
    assert trial.items() >= {"exercise": CLAMP, "outcome": "solved", "error": None}.items()
    judged = {"edit_status": "applied", "truncated": False, "verdict": "passed"}
    assert trial["attempts"][0].items() >= judged.items()
    assert {"exercises", "prompts", "sandbox", "limit.seconds", "version"} <= {*shown["conditions"]}

    assert cli("delete", listed["id"]).returncode == 0
    assert cli("show", listed["id"]).returncode == 2


def test_each_model_and_format_gets_a_run_unless_one_is_wrong(address, client):
    flags = ("--exercise", CLAMP, "--server", address, "--model", "reference", "--model", "noop")
    assert cli("run", *flags, "--edit-format", "udiff", "--edit-format", "sed").returncode == 2
    assert list(client.list_runs()) == []
    runs = cli_runs("run", *flags, "--edit-format", "udiff", "--edit-format", "patch")
    assert [(r["model"], r["conditions"]["edit_format"], r["summary"]["solved"]) for r in runs] == [
        ("reference", "udiff", 1),
        ("reference", "patch", 1),
        ("noop", "udiff", 0),
        ("noop", "patch", 0),
    ]


def test_a_detached_run_can_be_watched(address):
    run_id = cli("run", "--exercise", CLAMP, "--server", address, "--detach").stdout.strip()
    assert cli_runs("watch", run_id, "--server", address)[0]["summary"]["solved"] == 1


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["no/such/folder"], "no/such/folder"),
        (["--exercise", "python/clam"], CLAMP),
        (["--language", "pyton"], "python"),
        (["--model", "openai/gpt-4o", "--api-key-env", "UNSET_KEY"], "UNSET_KEY"),
        (["--param", "top_p"], "KEY=JSON"),
        (["--samples", "9" * 30], "--samples"),
        (["--prompts", "nowhere"], "nowhere"),
    ],
)
def test_wrong_input_stops_at_once_with_one_line(address, arguments, named):
    done = cli("run", *arguments, "--server", address)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert named in done.stderr


def test_a_server_that_is_not_there_is_named():
    address = free_address()
    done = cli("list", "--server", address)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and address in done.stderr


def test_options_reach_the_model_and_its_text_stays_text(address, client, tmp_path):
    (tmp_path / "system.j2").write_text("Мой prompt.\r\n{{ rules }}", encoding="utf-16")
    trick = "\x1b]0;title\x07 [bold]x[/nonsense] :smile: \x9b2J \ud83d"
    replies = [Completion(trick, finish_reason="length"), f"{trick}\n\n{right()}"]
    with ScriptedModel(lambda request: replies[request.turn]) as model:
        options = ("--param", "seed=7", "--temperature", 0, "--prompts", tmp_path)
        done = cli("run", *model_flags(model), *options, "--exercise", CLAMP, "--server", address)
    assert "1 reply truncated" in done.stdout and "--max-tokens" in done.stdout, done.stderr
    body = model.requests[0].body
    assert (repr(body["seed"]), body["temperature"]) == ("7", 0)
    assert body["messages"][0]["content"].startswith("Мой prompt.\n")

    [run] = client.list_runs()
    shown = cli("show", run.id, "--exercise", CLAMP, "--server", address).stdout
    assert r"\x1b]0;title\x07 [bold]x[/nonsense] :smile: \x9b2J" in shown
    assert all(part in shown for part in ("Prompt (user)", "\n+", "Tests (passed"))


def test_validate_finds_a_stub_that_passes(tmp_path):
    folder = own_suite(tmp_path)
    done = cli("validate", tmp_path, "--repeat", 2)
    assert done.returncode == 0 and "1 exercise: 1 ok" in done.stdout, done.stderr
    (folder / "clamp.py").write_text((folder / ".meta/example.py").read_text())
    done = cli("validate", tmp_path, "--json")
    [result] = json.loads(done.stdout)["exercises"]
    assert (done.returncode, result["exercise"], result["status"]) == (1, CLAMP, "stub_passes")


def test_two_local_runs_share_one_new_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALUATOR_HOME", str(tmp_path / "new home"))
    arguments = ("run", "--exercise", CLAMP, "--samples", 20, "--json")
    with started(*arguments) as one, started(*arguments, "--no-sandbox") as other:
        runs = [json.loads(each.communicate()[0])["runs"][0] for each in (one, other)]
    assert [run["summary"]["solved"] for run in runs] == [20, 20]
    assert [run["conditions"]["sandbox"].startswith("none") for run in runs] == [False, True]


def test_doctor_names_the_sandbox_and_the_languages():
    said = cli("doctor").stdout
    assert all(name in said for name in ("sandbox", "python", "rust"))


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [("--help", {"litellm", "scipy", "grpc", "rich"}), ("list", {"litellm", "scipy"})],
)
def test_quick_commands_import_nothing_slow(command, unwanted):
    done = cli(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert not imported & unwanted


def test_the_client_needs_nothing_of_the_server():
    code = "import sys, evaluator_client; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"evaluator", "pydantic", "rich"} & {*modules}
