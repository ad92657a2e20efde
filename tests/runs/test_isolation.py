"""What concerns one exercise, one run or one model stays with it."""

import threading

import pytest
from evaluator_client import v1

from evaluator.grading.executor import TestExecutor as Executor
from evaluator.runs.progress import post_notice
from tests.product import CLAMP, cli, cli_runs, finished, right, spec, wrong
from tests.scripted_model import NO_QUOTA, ScriptedModel
from tests.service.servers import configured, shell_suite

pytestmark = pytest.mark.toolchain


def test_pages_of_exercises_and_trials_come_in_natural_order(client, tmp_path):
    suite = str(shell_suite(tmp_path / "suite", count=12))
    wanted = [f"sh/task{number}" for number in range(1, 13)]
    selection, token, listed = v1.Selection(suite=suite), "", []
    for _ in range(3):
        request = v1.ListExercisesRequest(selection=selection, page_size=4, page_token=token)
        page = client._stub.ListExercises(request)
        listed, token = listed + [each.id for each in page.exercises], page.next_page_token
    assert (listed, token) == (wanted, "")
    run = finished(client, v1.RunSpec(selection=selection, model={"model": "noop"}))
    assert [trial.exercise for trial in client.list_trials(run.id)] == wanted


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [("a.gguf", None, v1.STOP_CAUSE_SOLVER), (None, "b.gguf", v1.STOP_CAUSE_CHANGED)],
)
def test_replies_are_not_mixed_with_those_of_a_server_that_may_have_another_model(
    client, first, second, cause
):
    def serve(model_path):
        model.pages = {"/props": {"model_path": model_path}} if model_path else {}

    answers = iter([wrong(), NO_QUOTA, right()])
    with ScriptedModel(lambda request: next(answers)) as model:
        serve(first)
        run = finished(client, spec(model))
        serve(second)
        assert client.wait(client.resume_run(run.id).id).stop_cause == cause
        assert len(model.requests) == 2
        serve(first)
        assert client.wait(client.resume_run(run.id).id).summary.solved == 1


def test_a_reference_that_the_format_cannot_carry_spoils_only_its_own_trial(client, tmp_path):
    suite = shell_suite(tmp_path / "suite", count=2)
    [reference] = suite.glob("ref/task1.*")
    reference.write_text(f"{reference.read_text()}\n: <<'END'\n>>>>>>> REPLACE\nEND\n")
    run = finished(client, {"selection": {"suite": str(suite)}, "trial": {"edit_format": "diff"}})
    assert (run.stop_cause, run.summary.solved) == (v1.STOP_CAUSE_TRIAL_ERRORS, 1)


def test_a_watcher_gets_the_notices_of_its_own_run_only(client, monkeypatch):
    versions, seen = Executor.versions, threading.Event()

    def slowly(self, languages):
        post_notice(f"Installing {min(languages)}")
        seen.wait(60)
        return versions(self, languages)

    monkeypatch.setattr(Executor, "versions", slowly)
    runs = [client.create_run(spec("noop", exercises=[each])) for each in (CLAMP, "go/clamp")]
    notices = [next(e.notice.message for e in client.watch(r.id) if e.notice.message) for r in runs]
    seen.set()
    assert notices == ["Installing python", "Installing go"]


def test_an_entrys_key_does_not_go_to_the_address_of_a_flag(address, tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "the-key-of-the-team")
    entry = 'name = "a"\nmodel = "openai/a"\napi_key_env = "TEAM_KEY"\nedit_format = "whole"\n'
    (tmp_path / "a.toml").write_text(f'[[models]]\n{entry}api_base = "http://127.0.0.1:1/v1"\n')
    with ScriptedModel(lambda request: right()) as model:
        flags = ("--api-base", model.url, "--exercise", CLAMP, "--server", address)
        assert cli("run", "--config", tmp_path / "a.toml", *flags).returncode == 0
    assert "the-key-of" not in str(model.requests[0].headers)


def test_a_caller_can_turn_off_what_an_entry_or_a_source_run_turned_on(tmp_path):
    entry = '[[models]]\nname = "a"\nmodel = "noop"\nstrict = true\nsystem_prefix = "Hi."\n'
    with configured(tmp_path, entry) as client:
        command = ("run", "--model", "a", "--exercise", CLAMP, "--server", client.address)
        [on] = cli_runs(*command)
        [off] = cli_runs(*command, "--no-strict", "--system-prefix", "")
        [again] = cli_runs("regrade", on["id"], "--no-strict", "--server", client.address)
        (tmp_path / "own.toml").write_text('[[models]]\nname = "a"\nmodel = "a"\n')
        [entrant] = cli_runs(*command, "--config", tmp_path / "own.toml", "--no-strict")
    trials = [run["spec"]["trial"] for run in (on, off, again, entrant)]
    assert [(each["strict"], each["system_prefix"]) for each in trials] == [
        (True, "Hi."),
        (False, ""),
        (False, "Hi."),
        (False, "Hi."),
    ]
