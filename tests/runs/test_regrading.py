"""Stored replies, graded again."""

import json
import shutil

import grpc
import pytest
from evaluator_client import ServiceError, to_dict, v1

from evaluator.runs.regrading import NO_RETRY, OTHER_PROMPT, STALE_RETRY
from evaluator.suites.sources import bundle
from tests.product import CLAMP, cli, cli_runs, finished, own_suite, right, spec, starter, wrong
from tests.scripted_model import BAD_KEY, ScriptedModel

pytestmark = pytest.mark.toolchain

NOISY = "clamp.py\n```\nimport os\ndef clamp(*a):\n    raise Exception(os.urandom(8).hex())\n```\n"


def regraded(client, run, **fields):
    return finished(client, v1.RunSpec(regrade=run.id[:8], **fields))


def results(client, run_id):
    trials = [to_dict(trial) for trial in client.list_trials(run_id)]
    for attempt in (attempt for trial in trials for attempt in trial["attempts"]):
        del attempt["usage"]["cost"]
    return trials


def append(path, text):
    path.write_text(path.read_text() + text)


def test_an_unchanged_run_gives_identical_results_with_no_model_call(client, address):
    firsts = iter([right(), wrong(), "No edit.", NOISY])
    with ScriptedModel(lambda request: right() if request.turn else next(firsts)) as model:
        priced = spec(model, samples=4, concurrency=1)
        priced.model.params_json = '{"input_cost_per_token": 0.01, "output_cost_per_token": 0.01}'
        run = finished(client, priced)
        [again] = cli_runs("regrade", run.id, "--no-cache", "--server", address)
    assert (run.summary.solved, run.summary.solved_first_attempt, len(model.requests)) == (4, 1, 7)
    assert again["id"] != run.id and results(client, again["id"]) == results(client, run.id)
    assert run.summary.usage.cost > 0 and again["summary"]["usage"]["cost"] is None
    assert again["conditions"] == {**run.conditions, "regrade_of": run.id}
    assert not client.get_trial(again["id"], CLAMP).attempts[0].transcript.verdict.cached


def test_a_retry_that_answered_other_feedback_is_not_counted(client, address, tmp_path):
    folder = own_suite(tmp_path)
    with ScriptedModel(lambda request: (wrong, right)[request.turn]()) as model:
        run = finished(client, spec(model, suite=tmp_path))
    check = "\ndef test_added():\n    from clamp import clamp\n    assert clamp(1, 0, 2) == 1\n"
    append(folder / "clamp_test.py", check)
    done = cli("regrade", run.id, "--server", address, "--fail-under", 1)
    assert (run.summary.solved, done.returncode) == (1, 3)
    assert f"1 trial: {STALE_RETRY}" in done.stderr
    [trial] = client.list_trials(next(client.list_runs()).id)
    assert (trial.outcome, len(trial.attempts), trial.tests_total) == (v1.OUTCOME_UNSOLVED, 1, 6)


def test_strict_turns_a_repaired_edit_down(client):
    with ScriptedModel(lambda request: right().replace("clamp.py", "**clamp.py**:", 1)) as model:
        run = finished(client, spec(model))
    assert (run.summary.solved, run.summary.strict_well_formed.count) == (1, 0)
    [trial] = client.list_trials(regraded(client, run, trial={"strict": True}).id)
    assert (trial.attempts[0].edit_status, trial.note) == (v1.EDIT_STATUS_MALFORMED, NO_RETRY)


def test_a_retry_that_the_provider_never_gave_stays_an_error_until_it_is_given(client):
    answers = iter([wrong(), BAD_KEY, right()])
    with ScriptedModel(lambda request: next(answers)) as model:
        run = finished(client, spec(model))
        again = regraded(client, run)
        assert (again.summary.errors, again.summary.unsolved) == (1, 0)
        client.wait(client.resume_run(run.id).id)
    assert client.wait(client.resume_run(again.id).id).summary.solved == 1


def test_a_moved_suite_is_named_and_its_new_prompt_is_pointed_out(client, tmp_path):
    own_suite(tmp_path / "old")
    run = finished(client, spec(suite=tmp_path / "old", exercises=()))
    (tmp_path / "old").rename(tmp_path / "new")
    [instructions] = tmp_path.glob("new/**/instructions.md")
    append(instructions, "Be brief.")
    again = regraded(client, run, selection={"suite": str(tmp_path / "new")})
    [trial] = client.list_trials(again.id)
    assert (again.baseline, again.summary.solved, trial.note) == (True, 1, OTHER_PROMPT)


def test_a_regraded_reference_alone_gets_the_references_build_file(client, tmp_path):
    inside = "rust/exercises/practice/clamp"
    folder = shutil.copytree(bundle() / "starter" / inside, tmp_path / inside)
    features = '[features]\ndefault = ["own"]\nown = []\n'
    (folder / ".meta/Cargo-example.toml").write_text((folder / "Cargo.toml").read_text() + features)
    example = folder / ".meta/example.rs"
    example.write_text(f'#[cfg(feature = "own")]\n{example.read_text()}')
    run = finished(client, spec(suite=tmp_path, exercises=()))
    assert regraded(client, run).summary.solved == 1
    reply = client.get_trial(run.id, "rust/clamp").attempts[0].transcript.reply.text
    copied = tmp_path / "reference.jsonl"
    copied.write_text(json.dumps({"exercise": "rust/clamp", "reply": reply}))
    supplied = spec(suite=tmp_path, exercises=())
    supplied.replies = str(copied)
    assert finished(client, supplied).summary.unsolved == 1


def test_an_agents_files_are_graded_again(client):
    command = f"cat > clamp.py <<'END'\n{starter().reference['clamp.py']}\nEND"
    run = finished(client, v1.RunSpec(selection={"exercises": [CLAMP]}, agent={"command": command}))
    again = regraded(client, run, grading={"use_cache": False})
    assert (again.summary.solved, again.baseline, again.model) == (1, False, run.model)
    assert again.conditions["agent"] == command and not again.summary.HasField("well_formed_rate")
    assert results(client, again.id) == results(client, run.id)


def test_a_regrade_takes_no_second_source_of_replies(client):
    run = finished(client, spec())
    with pytest.raises(ServiceError, match="only one of") as refusal:
        regraded(client, run, agent={"command": "true"})
    assert refusal.value.code is grpc.StatusCode.INVALID_ARGUMENT
