import json
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import pytest
from evaluator_client import Client, v1
from grpc import StatusCode

from evaluator.sandbox import SandboxChoice
from evaluator.service.in_process import local_service
from evaluator.service.server import ServerOptions
from evaluator.store import State, Store
from evaluator.store.runs import Request
from tests.product import CLAMP, cli, cli_runs, finished, right, spec
from tests.scripted_model import BAD_KEY, ScriptedModel
from tests.service.servers import configured, echo, refusal, shell_suite

DENIED = StatusCode.PERMISSION_DENIED


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "the-key-of-the-team")
    with ScriptedModel(lambda _: right()) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "the-key-of-the-server")
        yield model


@pytest.fixture
def suite(tmp_path):
    return shell_suite(tmp_path / "private")


def listing(model, more=""):
    return f"""
temperature = 0.5
edit_format = "whole"
params = {{top_k = 5}}
[[models]]
name = "team"
model = "openai/gpt-4o"
api_base = "{model.url}"
api_key_env = "TEAM_KEY"
attempts = 1
protocol = "aider"
params = {{extra_headers = {{x-team = "blue"}}}}
[server]
{more}
"""


def on(suite, **fields):
    return v1.RunSpec(selection={"suite": str(suite)}, **fields)


def repository(folder):
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for step in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Add tasks"]):
        subprocess.run([*git, *step], check=True)
    return f"file://{folder}"


@pytest.mark.toolchain
def test_a_listed_model_is_filled_in_by_the_server(tmp_path, model):
    with configured(tmp_path, listing(model)) as client:
        flags = ("--model", "team", "--param", "top_p=0.9", "--max-tokens", 99)
        [run] = cli_runs("run", "--exercise", CLAMP, *flags, "--server", client.address)
    [request] = model.requests
    sent = {name: request.body[name] for name in ("temperature", "top_k", "top_p", "max_tokens")}
    assert sent == {"temperature": 0.5, "top_k": 5, "top_p": 0.9, "max_tokens": 99}
    assert request.headers["authorization"] == "Bearer the-key-of-the-team"
    assert request.headers["x-team"] == "blue"
    assert (run["model"], run["summary"]["solved"]) == ("team", 1)
    assert (run["conditions"]["attempts"], run["conditions"]["protocol"]) == ("1", "aider")
    assert "the-key-of" not in json.dumps(run)


def test_a_caller_may_choose_the_default_protocol_over_an_entrys(tmp_path, model):
    with configured(tmp_path, listing(model)) as client:
        spec = v1.RunSpec(model={"model": "team"}, trial={"protocol": v1.PROTOCOL_DEFAULT})
        assert client.create_run(spec, validate_only=True).conditions["protocol"] == "default"


def test_each_restriction_names_its_field_and_its_switch(tmp_path, model, suite):
    other = f"{model.url}/other"
    cases = [
        (on(suite), "selection.suite", "paths"),
        (on(tmp_path / "absent"), "selection.suite", "paths"),
        (on("starter/../starter"), "selection.suite", "paths"),
        (on(f"file://{suite}"), "selection.suite", "git"),
        (on(f"{model.url}/tasks.git"), "selection.suite", "git"),
        ({"replies": str(suite / "suite.toml")}, "replies", "paths"),
        ({"imported": str(suite)}, "imported", "paths"),
        ({"agent": {"command": "true"}}, "agent", "commands"),
        ({"agent": {"command": "true"}, "model": {"model": "team"}}, "agent", "commands"),
        ({"model": {"model": "openai/gpt-4o"}}, "model.model", "any_model"),
        ({"model": {"model": "team", "api_base": other}}, "model.api_base", "api_base"),
        ({"model": {"model": "openai/x", "api_base": model.url}}, "model.api_base", "api_base"),
        ({"model": {"model": "noop", "api_key_env": "HOME"}}, "model.api_key_env", "api_key_env"),
        ({"model": {"model": "team", "api_key_env": "HOME"}}, "model.api_key_env", "api_key_env"),
    ]
    for params in (
        {"api_base": other},
        {"base_url": other},
        {"api_key": "x"},
        {"extra_headers": {"x-team": "red"}},
        {"extra_body": {"model": "another"}},
        {"input_cost_per_token": 0},
        {"chat_template_kwargs": {"chat_template": "{{ 1 }}"}},
        {"reasoning": {"inner": {"api_base": "x"}}},
        {"stop": [{"api_base": "x"}]},
    ):
        named = {"model": "team", "params_json": json.dumps(params)}
        cases.append(({"model": named}, "model.params_json", "any_param"))
    with configured(tmp_path, listing(model)) as client:
        for fields, field, switch in cases:
            error = refusal(client.create_run, fields)
            assert (error.code, error.field) == (DENIED, f"spec.{field}"), fields
            assert f"allow_{switch} = true" in str(error)
        assert (list(client.list_runs()), model.requests) == ([], [])


def test_every_call_that_takes_a_suite_refuses_a_path(tmp_path, suite):
    selection = v1.Selection(suite=str(suite))
    request = v1.GradeReplyRequest(suite=str(suite), exercise="sh/task1", reply=echo(1))
    with configured(tmp_path) as client:
        errors = [
            refusal(client.list_exercises, selection),
            refusal(client.get_exercise, str(suite), "sh/task1"),
            refusal(client.validate_exercises, v1.ValidateExercisesRequest(selection=selection)),
            refusal(client.grade_reply, request),
        ]
        [answer] = client.grade_replies([request])
    assert [error.code for error in errors] == [DENIED] * 4
    assert "allow_paths" in answer.error


def test_a_switch_allows_its_own_thing_and_no_other(tmp_path, model, suite):
    params = json.dumps({"mirostat": 1})
    wanted = {
        "allow_paths": on(suite),
        "allow_any_model": {"model": {"model": "openai/gpt-4o"}},
        "allow_api_base": {"model": {"model": "noop", "api_base": model.url}},
        "allow_api_key_env": {"model": {"model": "noop", "api_key_env": "TEAM_KEY"}},
        "allow_any_param": {"model": {"model": "team", "params_json": params}},
    }
    for switch, allowed in wanted.items():
        with configured(tmp_path, listing(model, f"{switch} = true")) as client:
            assert client.create_run(allowed, validate_only=True).conditions
            others = [fields for fields in wanted.values() if fields is not allowed]
            others.append({"model": {"model": f"huggingface/{model.url}"}})
            assert {refusal(client.create_run, each).code for each in others} == {DENIED}


def test_a_repository_on_the_server_is_also_a_path(tmp_path, suite):
    with configured(tmp_path, "server.allow_git = true") as client:
        assert "allow_paths" in str(refusal(client.create_run, on(f"file://{suite}")))


@pytest.mark.toolchain
def test_a_listed_key_never_goes_to_a_callers_address(tmp_path, model):
    switches = "allow_api_base = true\nallow_any_model = true"
    with configured(tmp_path, listing(model, switches)) as client:
        asked = spec("team")
        asked.model.api_base = f"{model.url}/other"
        finished(client, asked)
    assert "the-key-of" not in str(model.requests[0].headers)
    assert "x-team" not in model.requests[0].headers


def test_listed_suites_go_by_name(tmp_path, suite, monkeypatch):
    monkeypatch.setattr("evaluator.suites.clone.folders", SimpleNamespace(cache=lambda: tmp_path))
    url = repository(shell_suite(tmp_path / "shared"))
    with configured(tmp_path, f'server.suites = ["private", "{url}@main"]') as client:
        assert {"private", "shared", "starter"} <= {each.name for each in client.list_suites()}
        for name in ("private", "shared"):
            run = finished(client, on(name))
            assert client.get_trial(run.id, "sh/task1").outcome == v1.OUTCOME_SOLVED
        assert refusal(client.create_run, on(f"{url}@other")).code is DENIED


@pytest.mark.toolchain
def test_stored_runs_are_no_way_round(tmp_path, client, suite, model):
    """The user of the server's machine shares its store."""
    private = finished(client, on(suite))
    model.script = lambda _: BAD_KEY
    stopped = finished(client, spec(model))
    asked = len(model.requests)
    with configured(tmp_path) as remote:
        errors = [
            refusal(remote.get_trial, private.id, "sh/task1"),
            refusal(remote.list_trials, private.id),
            refusal(remote.watch, private.id),
            refusal(remote.resume_run, private.id),
            refusal(remote.resume_run, stopped.id),
            refusal(remote.create_run, v1.RunSpec(regrade=private.id)),
            refusal(remote.create_run, on(suite, regrade=stopped.id)),
        ]
        assert remote.get_run(private.id).summary.solved == 1
    assert [error.code for error in errors] == [DENIED] * 7
    assert len(model.requests) == asked


@pytest.mark.toolchain
def test_a_caller_resumes_and_regrades_a_listed_models_run(tmp_path, model):
    model.script = lambda request: right() if request.number else BAD_KEY
    with configured(tmp_path, listing(model)) as client:
        run = finished(client, spec("team"))
        assert run.state == v1.STATE_FAILED
        assert client.wait(client.resume_run(run.id).id).summary.solved == 1
        assert finished(client, v1.RunSpec(regrade=run.id)).summary.solved == 1


def test_an_upload_makes_the_server_fetch_nothing(tmp_path, suite):
    needy = shell_suite(tmp_path / "needy", settings='packages = ["jq"]\n')
    with configured(tmp_path, 'server.suites = ["private"]') as client:
        source = client.upload(needy)
        run = finished(client, on(source))
        regrade = finished(client, on(source, regrade=finished(client, on("private")).id))
        request = v1.GradeReplyRequest(suite=source, exercise="sh/task1", reply=echo(1))
        said = [
            client.get_trial(run.id, "sh/task1").error,
            client.get_trial(regrade.id, "sh/task1").error,
            client.get_trial(client.wait(client.resume_run(run.id).id).id, "sh/task1").error,
            str(refusal(client.grade_reply, request)),
            cli("validate", needy, "--server", client.address).stdout,
        ]
    assert all("fetches no packages" in each for each in said), said


@pytest.mark.toolchain
def test_an_uploads_run_that_may_fetch_is_not_resumed(tmp_path, client, suite):
    (suite / "ref/task1.sh").write_text("echo wrong\n")
    run = finished(client, on(client.upload(suite)))
    with configured(tmp_path) as remote:
        assert "allow_fetch" in str(refusal(remote.resume_run, run.id))


def test_uploads_can_be_switched_off(tmp_path, client, suite):
    source = client.upload(suite)
    with configured(tmp_path, "server.allow_uploads = false") as remote:
        assert refusal(remote.upload, suite).code is DENIED
        assert refusal(remote.create_run, on(source)).code is DENIED


def test_an_upload_never_runs_without_the_sandbox(client, suite, home):
    source = client.upload(suite)
    [path] = home.glob("uploads/*/private")
    run = finished(client, on(source))
    check = v1.ValidateExercisesRequest(selection={"suite": source})
    with (
        local_service(ServerOptions(sandbox=SandboxChoice.NONE)) as address,
        Client(address) as bare,
    ):
        errors = [
            refusal(bare.upload, suite),
            refusal(bare.create_run, on(source)),
            refusal(bare.create_run, on(path)),
            refusal(bare.create_run, v1.RunSpec(replies=source)),
            refusal(bare.create_run, v1.RunSpec(regrade=run.id)),
            refusal(bare.resume_run, run.id),
            refusal(bare.validate_exercises, check),
            refusal(bare.grade_reply, v1.GradeReplyRequest(suite=source, exercise="sh/task1")),
        ]
    assert all("only in the sandbox" in str(error) for error in errors), errors


async def test_nor_does_a_server_without_a_sandbox_take_one_over(client, suite, home):
    done = finished(client, on(client.upload(suite)))
    store = Store(home)
    # As a server leaves it that is killed before it has recorded its sandbox.
    queued = replace(await store.runs.get(done.id), id="0" * 12, state=State.QUEUED, conditions={})
    await store.runs.create(queued, {}, Request(None, ""), True)
    store.close()
    with (
        local_service(ServerOptions(sandbox=SandboxChoice.NONE, adopts_runs=True)) as address,
        Client(address) as bare,
    ):
        assert "only in the sandbox" in bare.wait(queued.id).error


@pytest.mark.toolchain
def test_without_a_sandbox_a_callers_own_text_counts_as_a_command(tmp_path):
    with configured(tmp_path, sandbox=SandboxChoice.NONE) as client:
        errors = [
            refusal(client.grade_reply, v1.GradeReplyRequest(exercise=CLAMP, reply=right())),
            refusal(client.create_run, v1.RunSpec(trial={"system_prefix": "Run this."})),
            refusal(client.create_run, v1.RunSpec(regrade=finished(client, spec("noop")).id)),
        ]
    assert all("allow_commands" in str(error) for error in errors)
