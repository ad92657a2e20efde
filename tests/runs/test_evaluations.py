"""Whole runs, through a gRPC channel and litellm to a scripted model."""

import random
import threading
from collections import Counter

import pytest
from evaluator_client import to_dict, v1

from tests.product import CLAMP, cli_runs, finished, model_flags, own_suite, right, spec, wrong
from tests.product import starter as exercise_of
from tests.scripted_model import PASSING_FAULTS, SERVER_ERROR, ScriptedModel

pytestmark = pytest.mark.toolchain


@pytest.mark.parametrize("language", ["cpp", "go", "java", "javascript", "python", "rust"])
def test_a_failure_is_fed_back_and_the_retry_is_solved(client, language):
    exercise = f"{language}/clamp"
    with ScriptedModel(lambda request: (wrong, right)[request.turn](exercise)) as model:
        run = finished(client, spec(model, exercises=[exercise]))
    assert (run.summary.solved, run.summary.solved_first_attempt) == (1, 0), run.error
    first, second = client.get_trial(run.id, exercise).attempts
    assert first.edit_status == v1.EDIT_STATUS_APPLIED
    assert first.verdict in (v1.VERDICT_STATUS_FAILED, v1.VERDICT_STATUS_COMPILE_ERROR)
    assert first.transcript.feedback and first.transcript.feedback in model.requests[1].last
    assert second.tests_passed == second.tests_total > 0
    assert "\n+" in second.transcript.edit.diff


def test_a_malformed_reply_runs_no_tests_and_gets_the_edit_error(client):
    replies = ["clamp_test.py\n```\npass\n```\n", right()]
    with ScriptedModel(lambda request: replies[request.turn]) as model:
        run = finished(client, spec(model))
    first = client.get_trial(run.id, CLAMP).attempts[0]
    assert (first.edit_status, first.verdict) == (
        v1.EDIT_STATUS_MALFORMED,
        v1.VERDICT_STATUS_NOT_RUN,
    )
    assert first.transcript.edit.error in model.requests[1].last
    assert (run.summary.solve_rate, run.summary.well_formed_rate) == (1, 0.5)


def test_neither_the_prompt_nor_the_sandbox_holds_the_reference_or_the_tests(client, tmp_path):
    folder = own_suite(tmp_path)
    for name, mark in (
        (".meta/example.py", "mark-of-reference"),
        ("clamp_test.py", "mark-of-test"),
        ("data.txt", "mark-of-data"),
    ):
        with (folder / name).open("a") as file:
            file.write(f"# {mark}\n")
    seeker = f"""clamp.py
```
import pathlib, re
paths = [*pathlib.Path.cwd().rglob("*"), *pathlib.Path({str(tmp_path)!r}).rglob("*")]
texts = [path.read_bytes() for path in paths if path.is_file()]
raise Exception(sorted({{m for text in texts for m in re.findall(rb"mark-of-[a-z]+", text)}}))
```
"""
    with ScriptedModel(lambda request: seeker) as model:
        finished(client, spec(model, suite=tmp_path))
    first, retry = model.requests
    assert exercise_of().stub["clamp.py"] in first.text and "mark-of" not in first.text
    assert "[b'mark-of-data']" in retry.last


def test_a_provider_that_fails_three_calls_in_ten_changes_no_rate(client):
    def rates(failing):
        chance, lock, answered = random.Random(1), threading.Lock(), Counter()

        def script(request):
            with lock:
                if chance.random() < failing:
                    return chance.choice(PASSING_FAULTS)
                # Counted for each kind of first reply, so that the order of calls doesn't matter.
                kind = request.turn, any(each["content"] == "No." for each in request.messages)
                answered[kind] += 1
                return (right(), wrong(), "No.")[answered[kind] % 3]

        with ScriptedModel(script) as model:
            summary = to_dict(finished(client, spec(model, samples=18)).summary)
        del summary["usage"]["seconds"], summary["usage"]["tokens_per_second"], summary["checks"]
        return summary, len(model.requests)

    (clean, clean_calls), (troubled, troubled_calls) = rates(0), rates(0.3)
    assert troubled == clean
    assert (clean["solved_first_attempt"], clean["solved"], clean["errors"]) == (6, 10, 0)
    assert troubled_calls > clean_calls + 5


def test_with_the_provider_down_every_trial_is_an_error_until_resumed(address):
    answer = [SERVER_ERROR]
    with ScriptedModel(lambda request: answer[0]) as model:
        flags = ("--exercise", CLAMP, "--samples", 3, "--server", address)
        [run] = cli_runs("run", *model_flags(model), *flags, code=1)
        answer[0] = right()
        [resumed] = cli_runs("resume", run["id"], "--server", address)
    assert [trial["outcome"] for trial in run["trials"]] == ["error"] * 3
    assert (run["summary"]["solve_rate"], run["summary"]["well_formed_rate"]) == (None, None)
    assert (resumed["state"], resumed["summary"]["solved"]) == ("succeeded", 3)


def test_no_token_is_spent_on_an_exercise_whose_reference_fails(client, tmp_path):
    (own_suite(tmp_path) / ".meta/example.py").write_text("def clamp(*_):\n    return 'no'\n")
    with ScriptedModel(lambda request: right()) as model:
        run = finished(client, spec(model, suite=tmp_path, samples=2))
    assert (run.state, run.summary.errors, model.requests) == (v1.STATE_FAILED, 2, [])
    assert "cannot be graded" in client.get_trial(run.id, CLAMP).error


def test_the_score_is_also_given_without_exercises_whose_stub_passes(client, tmp_path):
    (own_suite(tmp_path) / "clamp.py").write_text(exercise_of().reference["clamp.py"])
    run_spec = spec("noop", suite=tmp_path)
    run_spec.trial.protocol = v1.PROTOCOL_AIDER
    run = finished(client, run_spec)
    assert run.summary.solve_rate == 1
    assert to_dict(run.breakdown)["without_passing_stubs"]["solve_rate"] is None


def test_model_calls_reach_the_concurrency_and_never_pass_it(client):
    together, lock, open_calls, seen = threading.Barrier(3), threading.Lock(), [], []

    def script(request):
        with lock:
            open_calls.append(request.number)
            seen.append(len(open_calls))
        together.wait(60)
        with lock:
            open_calls.pop()
        return right()

    with ScriptedModel(script) as model:
        run = finished(client, spec(model, samples=9, concurrency=3))
    assert (run.summary.solved, max(seen)) == (9, 3)
