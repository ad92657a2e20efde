"""What the terminal says while a run is at work, and when it ends."""

import threading

import pytest

from tests.product import CLAMP, cli, model_flags, own_suite, right, spec, wrong
from tests.scripted_model import ScriptedModel

pytestmark = pytest.mark.toolchain


def test_a_watcher_is_told_of_the_calls_in_flight(client):
    seen = threading.Event()
    with ScriptedModel(lambda request: seen.wait(120) and right()) as model:
        run = client.create_run(spec(model, samples=2))
        assert any(event.calls_in_flight == 2 for event in client.watch(run.id))
        seen.set()
        assert client.wait(run.id).summary.solved == 2


def test_a_retry_that_repeats_its_reply_is_pointed_out(address):
    with ScriptedModel(lambda request: wrong()) as model:
        done = cli("run", *model_flags(model), "--exercise", CLAMP, "--server", address)
    assert "1 retry only repeated the reply before" in done.stdout


def test_resume_is_not_advised_for_an_exercise_that_is_broken(address, tmp_path):
    (own_suite(tmp_path) / ".meta/example.py").write_text("def clamp(*_): pass\n")
    done = cli("run", tmp_path, "--server", address)
    assert done.returncode == 1 and "cannot be graded" in done.stdout
    assert "resume" not in done.stderr
