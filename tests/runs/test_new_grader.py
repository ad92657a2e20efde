"""A run that is resumed under another grader."""

import sqlite3
from contextlib import closing

import pytest
from evaluator_client import v1

from evaluator.grading import Grader, grader_version
from evaluator.runs import conditions
from evaluator.runs.set_aside import UNUSED_RETRY
from evaluator.verdict import Case, CaseOutcome, Status, Verdict
from tests.product import eventually, finished, spec
from tests.scripted_model import BAD_KEY, ScriptedModel
from tests.service.servers import echo, shell_suite

TASK = "sh/task1"
PASSED = Verdict(Status.PASSED, 1, 1, (Case("prints", CaseOutcome.PASSED),))
REWORDED = Verdict(Status.FAILED, 0, 1, (Case("old", CaseOutcome.FAILED),), feedback="Old words.")
CRASHED = Verdict(Status.COMPILE_ERROR, 0, 1, feedback="No such module.")


@pytest.fixture
def begin(client, monkeypatch, tmp_path):
    """Runs a sample for each of the older grader's verdicts, and one that meets a bad key."""

    def begin(model, verdicts):
        real = Grader.grade

        async def grade(self, exercise, files, *rest, **named):
            word = "".join(files.values()).rpartition("echo ")[2].strip()
            return verdicts.get(word) or await real(self, exercise, files, *rest, **named)

        wanted = spec(model, suite=shell_suite(tmp_path), exercises=(TASK,), concurrency=1)
        wanted.model.params_json = '{"input_cost_per_token": 0.01, "output_cost_per_token": 0}'
        wanted.trial.attempts = 3
        with monkeypatch.context() as older:
            older.setattr(conditions, "grader_version", lambda: "older")
            older.setattr(conditions, "__version__", "0.0.1")
            older.setattr(Grader, "grade", grade)
            run = finished(client, wanted)
        assert run.state == v1.STATE_FAILED
        return run

    return begin


def scripted(*answers):
    left = iter(answers)
    return ScriptedModel(lambda _: echo(each) if isinstance(each := next(left), str) else each)


def resumed(client, run):
    return client.wait(client.resume_run(run.id).id)


def replies(client, run):
    return [each.transcript.reply.text for each in client.get_trial(run.id, TASK).attempts]


def test_a_first_try_that_now_passes_ends_its_trial_and_the_retry_stays_paid_for(client, begin):
    with scripted("1", "2", BAD_KEY) as model:
        run = resumed(client, begin(model, {"1": CRASHED}))
    assert (run.summary.solved_first_attempt, len(model.requests)) == (1, 3)
    assert (replies(client, run), run.summary.usage.cost) == ([echo(1)], 2)
    assert client.get_trial(run.id, TASK).note == UNUSED_RETRY
    assert run.conditions["grader"] == grader_version()


@pytest.mark.toolchain
def test_a_retry_counts_if_the_failure_is_only_worded_anew(client, begin):
    with scripted("2", "3", BAD_KEY, "1") as model:
        run = resumed(client, begin(model, {"2": REWORDED}))
    assert (replies(client, run), len(model.requests)) == ([echo(2), echo(3), echo(1)], 4)
    assert (run.summary.solved, run.summary.usage.cost) == (1, 3)
    assert not client.get_trial(run.id, TASK).note


def test_a_retry_that_was_told_of_another_failure_is_asked_anew(client, begin):
    with scripted("2", "3", BAD_KEY, "1") as model:
        run = resumed(client, begin(model, {"2": CRASHED}))
    assert (replies(client, run), run.summary.usage.cost) == ([echo(2), echo(1)], 3)
    assert "No such module" in model.requests[1].text
    assert "No such module" not in model.requests[3].text


@pytest.mark.toolchain
def test_a_pass_that_a_release_without_the_condition_gave_is_taken_back(
    client, home, monkeypatch, tmp_path
):
    down = True

    def answer(request):
        if request.number == 1:
            eventually(lambda: next(client.list_runs()).summary.solved)
        return BAD_KEY if down and request.number else echo(1 if request.number else 2)

    with ScriptedModel(answer) as model:
        wanted = spec(model, suite=shell_suite(tmp_path), exercises=(TASK,), concurrency=2)
        wanted.samples = 2
        real = Grader.grade

        async def lenient(self, exercise, files, *rest, **named):
            cheats = "echo 2" in "".join(files.values())
            return PASSED if cheats else await real(self, exercise, files, *rest, **named)

        with monkeypatch.context() as older:
            older.setattr(Grader, "grade", lenient)
            run = finished(client, wanted)
        assert (run.summary.solved, run.summary.errors) == (1, 1)
        with closing(sqlite3.connect(home / "evaluator.sqlite")) as db, db:
            db.execute("UPDATE runs SET conditions = json_remove(conditions, '$.grader')")
        [differs] = client.compare_runs([run.id, finished(client, spec()).id])
        assert "grader" in differs.conditions
        # The provider is still down, and yet the stored reply gets its new verdict.
        run = resumed(client, run)
        first = run.summary.solved_by_attempt[0]
        assert (run.state, first.count, first.total) == (v1.STATE_FAILED, 0, 1)
        down, asked = False, len(model.requests)
        run = resumed(client, run)
    assert (run.summary.solved, run.summary.solved_first_attempt) == (2, 1)
    assert len(model.requests) == asked + 2


def test_grading_again_may_be_cut_short_and_the_grader_change_once_more(client, begin, monkeypatch):
    async def dies(*_, **__):
        raise RuntimeError("killed")

    with scripted("2", "3", BAD_KEY, "1") as model:
        run = begin(model, {})
        with monkeypatch.context() as between:
            between.setattr(conditions, "grader_version", lambda: "between")
            between.setattr("evaluator.trial.loop.evaluate", dies)
            run = resumed(client, run)
        assert (run.summary.solved_by_attempt[0].total, run.summary.usage.cost) == (0, 2)
        run = resumed(client, run)
    assert (replies(client, run), len(model.requests)) == ([echo(2), echo(3), echo(1)], 4)
    assert run.summary.usage.cost == 3
