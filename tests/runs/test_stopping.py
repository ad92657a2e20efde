"""Runs stop, and go on again, without losing or repeating a reply."""

import asyncio
import resource
import signal
import threading
import time

import grpc
import pytest
from evaluator_client import Client, ServiceError, v1

from evaluator.grading import Grader
from evaluator.store.trials import TrialTable
from tests.product import (
    CLAMP,
    cli,
    cli_runs,
    eventually,
    finished,
    free_address,
    model_flags,
    own_suite,
    right,
    server,
    spec,
    started,
    wrong,
)
from tests.scripted_model import BAD_KEY, NO_QUOTA, Fault, ScriptedModel, error

pytestmark = pytest.mark.toolchain


def test_a_bad_key_stops_the_run_at_once_with_one_line(address):
    with ScriptedModel(lambda request: BAD_KEY) as model:
        done = cli(
            "run", *model_flags(model), "--language", "python", "--samples", 50, "--server", address
        )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert "key" in done.stderr and "evaluator resume" in done.stderr
    assert len(model.requests) <= 8


def test_a_run_that_used_up_its_quota_goes_on_from_the_stored_reply(client):
    answers = iter([wrong(), NO_QUOTA, right()])
    with ScriptedModel(lambda request: next(answers)) as model:
        stopped = finished(client, spec(model))
        run = client.wait(client.resume_run(stopped.id).id)
    assert (stopped.state, stopped.stop_cause) == (v1.STATE_FAILED, v1.STOP_CAUSE_SOLVER)
    assert stopped.summary.solved_by_attempt[0].total == 1
    assert [request.turn for request in model.requests] == [0, 1, 1]
    assert (run.state, run.summary.solved, run.error) == (v1.STATE_SUCCEEDED, 1, "")


def test_a_providers_full_disk_is_an_error_and_no_reason_to_ask_for_ever(client):
    answers = iter([error(400, "No space left on device")])
    with ScriptedModel(lambda request: next(answers, right())) as model:
        run = finished(client, spec(model))
    assert (run.stop_cause, len(model.requests)) == (v1.STOP_CAUSE_SOLVER, 1)


def test_an_unexpected_fault_in_one_trial_loses_no_reply_of_another(client, monkeypatch):
    both_asked, broken = threading.Barrier(2), threading.Event()

    async def grade(*_):
        broken.set()
        raise RuntimeError("a bug")

    def script(request):
        both_asked.wait(60)
        if request.number:
            broken.wait(60)
            time.sleep(0.5)
        else:
            monkeypatch.setattr(Grader, "grade", grade)
        return right()

    with ScriptedModel(script) as model:
        stopped = finished(client, spec(model, samples=2))
    assert (stopped.stop_cause, len(model.requests)) == (v1.STOP_CAUSE_INTERNAL, 2)
    assert [len(trial.attempts) for trial in client.list_trials(stopped.id)] == [1, 1]


def test_a_slow_store_leaves_no_more_replies_unstored_than_calls_may_be_in_flight(
    client, monkeypatch
):
    record, stored, at_risk = TrialTable.record, set(), []

    async def slowly(self, run, trial, *rest):
        await asyncio.sleep(0.3)
        await record(self, run, trial, *rest)
        stored.add(trial.sample)

    def script(request):
        at_risk.append(request.number + 1 - len(stored))
        return right()

    monkeypatch.setattr(TrialTable, "record", slowly)
    with ScriptedModel(script) as model:
        run = finished(client, spec(model, samples=6, concurrency=2))
    assert run.summary.solved == len(at_risk) == 6
    assert max(at_risk) <= 2


def test_resume_refuses_an_agent_whose_script_has_changed(client, tmp_path):
    script = tmp_path / "agent.sh"
    script.write_text("no-such-program\n")
    run_spec = v1.RunSpec(selection={"exercises": [CLAMP]}, agent={"command": f"sh {script}"})
    stopped = finished(client, run_spec)
    assert client.wait(client.resume_run(stopped.id).id).stop_cause == v1.STOP_CAUSE_SOLVER
    script.write_text("true\n")
    with pytest.raises(ServiceError, match=r"the agent\.files have changed"):
        client.resume_run(stopped.id)


def test_an_agents_run_does_not_go_on_with_another_model_at_the_same_address(client):
    props = {"model_path": "first.gguf"}
    with ScriptedModel(lambda request: right(), {"/props": props}) as model:
        run_spec = spec(model)
        run_spec.agent.command = "false"
        stopped = finished(client, run_spec)
        props["model_path"] = "second.gguf"
        run = client.wait(client.resume_run(stopped.id).id)
    assert stopped.conditions["server.model_path"] == "first.gguf"
    assert run.stop_cause == v1.STOP_CAUSE_CHANGED


def test_max_cost_stops_a_run_until_it_is_raised(client):
    with ScriptedModel(lambda request: right()) as model:
        run_spec = spec(model, samples=5, concurrency=1, max_cost=2)
        run_spec.model.params_json = '{"input_cost_per_token": 0.01, "output_cost_per_token": 0.02}'
        stopped = finished(client, run_spec)
        with pytest.raises(ServiceError, match=r"higher `pace\.max_cost`"):
            client.resume_run(stopped.id)
        run = client.wait(client.resume_run(stopped.id, v1.Pace(max_cost=float("inf"))).id)
    assert (stopped.stop_cause, stopped.summary.solved) == (v1.STOP_CAUSE_MAX_COST, 2)
    assert (run.summary.solved, len(model.requests)) == (5, 5)
    assert run.summary.usage.cost == pytest.approx(5 * (100 * 0.01 + 20 * 0.02))


def test_max_cost_is_not_ignored_for_a_model_of_unknown_price(client):
    with ScriptedModel(lambda request: right()) as model:
        run_spec = spec(model, samples=3, concurrency=1, max_cost=1)
        run_spec.model.model = "openai/unheard-of"
        run = finished(client, run_spec)
    assert (run.stop_cause, len(model.requests)) == (v1.STOP_CAUSE_MAX_COST, 1)
    assert "price is not known" in run.error


def test_another_process_cancels_a_run_and_resume_refuses_what_changed(client, tmp_path):
    tests = own_suite(tmp_path) / "clamp_test.py"
    with ScriptedModel(lambda request: Fault.HANG) as model:
        run = client.create_run(spec(model, suite=tmp_path))
        eventually(lambda: model.requests)
        for refused in (client.delete_run, client.resume_run):
            with pytest.raises(ServiceError, match="at work"):
                refused(run.id)
        assert cli_runs("cancel", run.id)[0]["state"] == "cancelled"
    tests.write_text(tests.read_text() + "\n")
    with pytest.raises(ServiceError, match="the exercises have changed") as caught:
        client.resume_run(run.id)
    assert caught.value.code is grpc.StatusCode.FAILED_PRECONDITION


def test_ctrl_c_prints_the_resume_command_which_keeps_to_the_conditions(client):
    with started("run", "--exercise", CLAMP, "--samples", 5000) as process:
        [run] = eventually(lambda: [run for run in client.list_runs() if run.summary.solved])
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=60)
    assert process.returncode == 130
    assert said.splitlines()[-1] == f"Interrupted. To go on: evaluator resume {run.id}"
    assert client.get_run(run.id).state == v1.STATE_INTERRUPTED
    refusal = cli("resume", run.id, "--no-sandbox")
    assert refusal.returncode == 2 and "sandbox was" in refusal.stderr


def test_a_server_survives_a_full_disk_sigterm_and_kill_with_no_reply_paid_twice():
    address, turns, ended = free_address(), threading.Semaphore(0), []

    def script(request):
        assert turns.acquire(timeout=300)
        return (wrong, right)[request.turn]()

    def watch():
        ended.extend(
            event.trial.sample for event in client.watch(run.id) if event.HasField("trial")
        )

    with ScriptedModel(script) as model, Client(address) as client:
        with server(address) as first:
            run = client.create_run(spec(model, samples=3, concurrency=1))
            watcher = threading.Thread(target=watch, daemon=True)
            watcher.start()
            eventually(lambda: model.requests)
            # No file may grow, which is as near to a full disk as one process can be put.
            resource.prlimit(first.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
            turns.release()
            next(line for line in first.stderr if "waiting for disk space" in line)
            resource.prlimit(first.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            eventually(lambda: len(model.requests) == 2 and client.get_run(run.id).summary.replies)
            first.terminate()
            next(line for line in first.stderr if "draining" in line)
            turns.release()
            assert first.wait(60) == 0
        with server(address):
            turns.release(3)
            eventually(lambda: len(model.requests) == 6)
            eventually(lambda: client.get_run(run.id).summary.solved == 2)
        with server(address):
            turns.release(2)
            watcher.join(120)
            run = client.get_run(run.id)
    assert (run.state, run.summary.solved, run.summary.replies) == (v1.STATE_SUCCEEDED, 3, 6)
    # Only the call that was in flight at the kill is made again.
    assert (len(model.requests), sorted(ended)) == (7, [0, 1, 2])
