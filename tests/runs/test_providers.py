"""Whole runs against providers that misbehave. The cases are model-written."""

import json
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from evaluator_client import ServiceError, v1

from tests import scripted_model as scripted
from tests.product import finished, right, spec
from tests.scripted_model import Completion, Response, ScriptedModel, error
from tests.solvers.model.calls import OLLAMA

pytestmark = pytest.mark.toolchain

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("provider_cases.jsonl").read_text().splitlines()
]
CAUSES = {
    "limit-exceeds-context": "model.max_tokens",
    "daily-quota": "quota",
    "spend-cap": "spending limit",
}
TEXT = right()
IN_OWN_FORM = {"ollama_chat": Response(200, OLLAMA | {"message": {"content": TEXT}, "done": True})}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_providers_response_leads_to_what_it_should(case, client, monkeypatch):
    def script(request):
        applies = {
            "once": not request.number,
            "always": True,
            "unstreamed": not request.body.get("stream"),
        }
        if applies[case["repeat"]]:
            return Response(**case["response"])
        return IN_OWN_FORM.get(case["model"].partition("/")[0], TEXT)

    with ScriptedModel(script) as model:
        monkeypatch.setenv("OLLAMA_API_BASE", model.url)
        asked = spec(model)
        asked.model.model = case["model"]
        if case["expect"] == "solved" and case["repeat"] == "always":
            asked.trial.edit_format = "diff"
        if case["flags"]:
            [flag, value] = case["flags"]
            setattr(asked.model, flag.removeprefix("--").replace("-", "_"), int(value))
        run = finished(client, asked)
    first = run.summary.solved_by_attempt[0]
    [trial] = client.list_trials(run.id)
    match case["expect"]:
        case "retried" | "solved":
            assert (run.summary.solved, len(trial.attempts)) == (1, 1)
        case "model":
            assert (run.state, len(trial.attempts)) == (v1.STATE_SUCCEEDED, 2)
            # A prompt that was refused gave no sample, and is sent again without our limit.
            assert len(model.requests) == (6 if case["response"]["status"] == 400 else 2)
            assert trial.attempts[0].hint
        case "error":
            assert (run.stop_cause, run.summary.errors) == (v1.STOP_CAUSE_TRIAL_ERRORS, 1)
        case _:
            assert (run.stop_cause, first.total) == (v1.STOP_CAUSE_SOLVER, 0)
            assert sum("clamp" in str(each.body) for each in model.requests) == 1
            assert CAUSES[case["id"]] in run.error


def test_a_run_says_early_that_most_replies_fail_in_one_way(client):
    told = threading.Event()

    def script(request):
        if request.number >= 3:
            told.wait(60)
        return Completion("", message={"reasoning_content": TEXT})

    with ScriptedModel(script) as model:
        run = client.create_run(spec(model, samples=2, concurrency=1))
        notices = []
        for event in client.watch(run.id):
            if "reasoning parser" in event.notice.message:
                notices.append(event.notice.message)
                told.set()
    assert [notice.partition(":")[0] for notice in notices] == ["3 of 3 replies so far"]


def test_a_server_that_is_loading_its_model_is_waited_for(client):
    pages = iter([error(503, "Loading model", "unavailable_error")] * 2)
    props = {"/props": lambda: next(pages, Response(200, {"model_path": "a.gguf"}))}
    with ScriptedModel(lambda _: TEXT, props) as model:
        run = finished(client, spec(model))
    assert (run.summary.solved, run.conditions["server.model_path"]) == (1, "a.gguf")


@pytest.mark.parametrize(
    ("name", "options", "temperature"),
    [
        ("openai/gpt-4o", {}, 0),
        ("openai/gpt-4o", {"temperature": 0.5}, 0.5),
        ("openai/gpt-4o", {"params_json": '{"temperature": 1}'}, None),
        ("openai/o3", {}, None),
        ("anthropic/claude-sonnet-4-5", {}, 0),
        ("anthropic/claude-sonnet-4-5", {"thinking_tokens": 2000}, None),
    ],
)
def test_the_aider_protocol_asks_for_temperature_0_where_it_can(client, name, options, temperature):
    asked = spec()
    asked.model.CopyFrom(v1.ModelOptions(model=name, api_base="http://127.0.0.1:1", **options))
    asked.trial.protocol = v1.PROTOCOL_AIDER
    found = client.create_run(asked, validate_only=True).conditions.get("temperature")
    assert (found and float(found)) == temperature


def test_an_aider_run_that_began_with_no_temperature_goes_on_with_none(client, monkeypatch):
    with ScriptedModel(lambda r: TEXT if r.number else scripted.NO_QUOTA) as model:
        asked = spec(model)
        asked.trial.protocol = v1.PROTOCOL_AIDER
        with monkeypatch.context() as earlier:
            earlier.setattr("evaluator.runs.scheduler.with_protocol_defaults", lambda spec: spec)
            stopped = finished(client, asked)
        assert client.wait(client.resume_run(stopped.id).id).summary.solved == 1
        finished(client, asked)
    assert [request.body.get("temperature") for request in model.requests] == [None, None, 0]


def test_a_call_that_asks_for_another_sandbox_is_refused(client):
    asked = spec()
    actual = finished(client, asked).conditions["sandbox"]
    asked.grading.sandbox = "landlock" if actual == "bubblewrap" else "bubblewrap"
    with pytest.raises(ServiceError, match=r"grading\.sandbox"):
        client.create_run(asked)
    check = v1.ValidateExercisesRequest(selection=asked.selection, grading=asked.grading)
    with pytest.raises(ServiceError, match=r"grading\.sandbox"):
        list(client.validate_exercises(check))
    asked.grading.sandbox = actual
    assert finished(client, asked).summary.solved == 1


@pytest.mark.parametrize(("pace", "most"), [({}, 1), ({"concurrency": 2}, 2)])
def test_a_server_gets_no_more_calls_than_it_has_slots_unless_told(client, pace, most):
    together, met = threading.Barrier(2), []

    def script(request):
        with suppress(threading.BrokenBarrierError):
            met.append(together.wait(60 if pace else 2))
        return TEXT

    with ScriptedModel(script, {"/props": {"total_slots": 1}}) as model:
        assert finished(client, spec(model, samples=2, **pace)).summary.solved == 2
    assert (len(met) or 1) == most
