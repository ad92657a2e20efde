"""EVALUATOR_FULL_SIZE=1 makes it 200 trials and 10 kills."""

import os
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from evaluator_client import Client, v1

from tests.product import eventually, free_address, spec
from tests.scripted_model import ScriptedModel
from tests.service.servers import echo, serve, shell_suite

pytestmark = pytest.mark.toolchain

TRIALS, KILLS = (200, 10) if os.environ.get("EVALUATOR_FULL_SIZE") else (24, 2)
CONCURRENCY = 4


def asked_for(request):
    return f"sh/task{re.search(r'the number (.+?)[.]', request.text)[1]}", request.turn


def script(request):
    """A quarter each: solved at once, on the retry, after a reply with no edit, and never."""
    exercise, turn = asked_for(request)
    number = int(exercise.removeprefix("sh/task"))
    time.sleep(random.Random(number).uniform(0, 0.2))
    first = (echo(number), echo(0), "", echo(0))[number % 4]
    return (first, echo(number if number % 4 < 3 else -1))[turn]


def results(client, run_id):
    return [
        (trial.exercise, trial.outcome, [(a.edit_status, a.verdict) for a in trial.attempts])
        for trial in client.list_trials(run_id)
    ]


def test_a_run_whose_server_is_killed_at_random_ends_like_an_undisturbed_one(client, tmp_path):
    """`client` reaches the same store through a service that takes no run over."""
    source, address = client.upload(shell_suite(tmp_path / "suite", TRIALS)), free_address()
    chance, calls = random.Random(5), TRIALS * 7 // 4
    step = calls // (KILLS + 1)
    moments = [step * kill + chance.randrange(1, step) for kill in range(KILLS)]
    stored_at = []

    with ScriptedModel(script) as model, Client(address) as remote, ThreadPoolExecutor() as pool:
        asked = spec(model, suite=source, exercises=(), concurrency=CONCURRENCY)
        asked.grading.use_cache = False
        watching = None
        for moment in moments:
            with serve(tmp_path / "log", "--listen", address):
                if not watching:
                    run = remote.create_run(asked)
                    watching = pool.submit(list, remote.watch(run.id, patience=120))
                goal = max(moment, len(model.requests) + 1)
                eventually(lambda goal=goal: len(model.requests) >= goal, 300)
                time.sleep(chance.uniform(0, 0.2))
            trials = list(client.list_trials(run.id))
            assert not all(trial.outcome for trial in trials), "it ended before the kill"
            stored = {
                (each.exercise, turn) for each in trials for turn in range(len(each.attempts))
            }
            stored_at.append((len(model.requests), stored))
        with serve(tmp_path / "log", "--listen", address):
            events = watching.result(600)
        requests = list(map(asked_for, model.requests))
        calm = client.wait(client.create_run(asked).id)

    assert (events[-1].run.state, calm.summary.solved) == (v1.STATE_SUCCEEDED, TRIALS * 3 // 4)
    assert results(client, run.id) == results(client, calm.id)
    assert events[-1].run.summary.usage.cost == pytest.approx(calm.summary.usage.cost)
    ended = [event.trial.exercise for event in events if event.HasField("trial")]
    assert len(ended) == len(set(ended)) == TRIALS
    assert stored_at[-1][1]
    assert not any(stored & set(requests[since:]) for since, stored in stored_at)
    assert calls <= len(requests) <= calls + KILLS * CONCURRENCY
    print(f"{TRIALS} trials, {KILLS} kills, {len(requests)} calls for {calls} replies")
