"""A store or a bundle that a release wrote stays readable for ever."""

import gzip
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from evaluator_client import v1

from evaluator import __version__
from evaluator.analysis.rates import score
from evaluator.spec.codec import spec_to_plain
from evaluator.store import Store, StoreError
from evaluator.store.bundle import VERSION
from evaluator.store.codec import encode
from evaluator.store.runs import RunFilter
from evaluator.store.schema import MIGRATIONS
from evaluator.store.trials import TrialFilter, key_of
from tests.product import CLAMP, finished, spec
from tests.scripted_model import ScriptedModel
from tests.scripted_tools import turn_of
from tests.service.servers import refusal
from tests.store import make_fixtures

FIXTURES = Path(__file__).parent / "fixtures"
STORES = ("format-1", "format-2", "27c25e4", "format-3")


@pytest.fixture
def model():
    with ScriptedModel(make_fixtures.answer) as model:
        yield model


@pytest.fixture
def placed(model, tmp_path):
    """Gives a fixture's text, which then names this test's model and files."""
    shutil.copytree(FIXTURES / "mined", tmp_path / "mined")
    shutil.copy(FIXTURES / "replies.jsonl", tmp_path)

    def placed(name):
        text = (FIXTURES / name).read_text().replace(make_fixtures.PLACE, str(tmp_path))
        return text.replace(make_fixtures.ADDRESS, model.url)

    return placed


@pytest.fixture
def written(home, placed, request):
    """Puts the store in place, and gives its specs and attempts as it holds them."""
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        db.executescript(placed(f"{getattr(request, 'param', 'format-1')}.sql"))
        db.execute("PRAGMA journal_mode = WAL")
        specs = db.execute("SELECT id, spec FROM runs").fetchall()
        attempts = db.execute("SELECT run, exercise, sample, number, turn, attempt FROM attempts")
        return {row[:-1]: json.loads(row[-1]) for row in (*specs, *attempts)}


def holds(now, then):
    """Fields may have been added since."""
    if isinstance(then, dict):
        if "payload" in now:
            now = {"files": None, "dropped": [], **now, **now["payload"]}
        # Every stored spec has the same values for these two, which were never options.
        then = {key: value for key, value in then.items() if key not in ("as_reference", "queue")}
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (None if then == "\0" else then)


@pytest.mark.parametrize("written", STORES, indirect=True)
async def test_every_spec_attempt_and_score_is_read_back(written, home):
    read = {}
    with closing(Store(home)) as store:
        for _, run in await store.runs.page(RunFilter(), None, 100):
            assert run.spec.grading.reject_flagged == ("reject_flagged" in run.conditions)
            read[(run.id,)] = spec_to_plain(run.spec)
            trials = await store.trials.page(run.id, TrialFilter(), None, 100)
            assert (run.summary, run.breakdown) == score(trials, run.spec.trial)
            for trial in trials:
                for attempt in (await store.trials.get(run.id, key_of(trial)))[1]:
                    read[run.id, *key_of(trial), attempt.number, attempt.turn] = attempt
    assert read.keys() == written.keys()
    assert [key for key in read if not holds(json.loads(encode(read[key])), written[key])] == []


@pytest.mark.toolchain
def test_the_service_shows_a_store_of_format_1_and_adds_to_it(written, client):
    runs = list(client.list_runs())[::-1]
    scores = [(r.model, r.summary.trials, r.summary.solved, r.summary.errors) for r in runs]
    assert scores == [
        ("scripted", 2, 2, 0),
        ("scripted", 2, 2, 0),
        ("echo >> clamp.py", 1, 0, 0),
        ("elsewhere", 1, 1, 0),
        ("gpt-4o", 3, 2, 0),
        ("openai/gpt-4o", 1, 0, 1),
    ]
    for run in runs:
        ended = [event.trial for event in client.watch(run.id) if event.HasField("trial")]
        assert len(ended) == run.summary.trials
        for trial in ended:
            whole = client.get_trial(run.id, trial.exercise, trial.sample)
            assert len(whole.attempts) == len(trial.attempts) > 0
    assert client.get_trial(runs[0].id, CLAMP).attempts[1].transcript.edit.diff
    assert finished(client, spec()).state == v1.STATE_SUCCEEDED


@pytest.mark.parametrize(
    ("written", "name"),
    [("format-2", "bundle-1"), ("27c25e4", "27c25e4"), ("format-3", "format-3")],
    indirect=["written"],
)
def test_a_bundle_holds_what_its_store_does(written, name, placed, client, tmp_path):
    stored = list(client.list_runs())[::-1]
    bundle = tmp_path / "runs.bundle"
    bundle.write_bytes(gzip.compress(placed(f"{name}.jsonl").encode()))
    imported = client.import_runs(str(bundle))
    assert sum(run.summary.solved for run in imported) == (3 if name == "bundle-1" else 6)
    for run, copy in zip(stored, imported, strict=True):
        assert (copy.spec, copy.summary) == (run.spec, run.summary)
        assert copy.conditions == run.conditions
        [trial] = client.list_trials(run.id)
        assert client.get_trial(copy.id, trial.exercise) == client.get_trial(run.id, trial.exercise)


async def test_scores_are_rebuilt_from_the_stored_attempts(written, home):
    async def scores():
        with closing(Store(home)) as store:
            runs = await store.runs.page(RunFilter(), None, 100)
            return [(run.summary, run.breakdown) for _, run in runs]

    before = await scores()
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        db.executescript(
            "DELETE FROM tallies; UPDATE runs SET scoring = 'other rules';"
            "UPDATE trials SET record = json_set(record, '$.attempts', json('[]'))"
        )
    assert await scores() == before
    assert sum(summary.replies for summary, _ in before) > 0


def test_the_latest_formats_have_fixtures():
    assert f"user_version = {len(MIGRATIONS)};" in (FIXTURES / f"{STORES[-1]}.sql").read_text()
    assert f'"version":{VERSION},' in (FIXTURES / f"{STORES[-1]}.jsonl").read_text()


@pytest.mark.toolchain
def test_a_run_of_format_1_goes_on(written, home, model, client):
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db, db:
        db.execute(
            "UPDATE runs SET spec = json_set(spec, '$.model.api_base', ?1),"
            " conditions = json_set(conditions, '$.api_base', ?1)",
            (model.url,),
        )
    model.script = lambda _: "No edit."
    run = client.wait(client.resume_run(next(client.list_runs()).id).id)
    assert (run.state, [each.turn for each in model.requests]) == (v1.STATE_SUCCEEDED, [1])


def labelled(client):
    return {run.spec.label: run for run in client.list_runs()}


@pytest.mark.parametrize("written", ["27c25e4"], indirect=True)
async def test_each_kind_of_reply_gets_its_payload(written, home):
    kinds = {}
    with closing(Store(home)) as store:
        for _, run in await store.runs.page(RunFilter(), None, 100):
            async for [(_, attempts)] in store.trials.batches(run.id):
                kinds.setdefault(attempts[0].reply.payload.kind, set()).add(run.spec.label)
    assert kinds.pop("text") == {"text", "architect", "replies", "unfinished text"}
    assert (kinds.pop("files"), list(kinds)) == ({"agent"}, ["calls"])


@pytest.mark.parametrize("written", ["format-1", "27c25e4"], indirect=True)
def test_an_older_run_differs_from_a_new_one_only_in_its_grader_and_version(written, client):
    runs = [
        r
        for r in client.list_runs()
        if r.spec.model.api_base and r.spec.selection.suite == "starter"
    ]
    for run in (each for each in runs if "tools" not in each.spec.label):
        planned = client.create_run(run.spec, validate_only=True).conditions
        assert {k for k in planned if planned[k] != run.conditions.get(k)} == {"grader", "version"}
    assert runs


@pytest.mark.toolchain
@pytest.mark.parametrize("written", ["27c25e4"], indirect=True)
def test_unfinished_runs_go_on_and_no_stored_turn_is_asked_for_again(written, model, client):
    runs = labelled(client)
    for label, turns in (("text", [1]), ("tools", [2]), ("mined", [3])):
        model.requests.clear()
        run = client.wait(client.resume_run(runs[f"unfinished {label}"].id).id)
        assert (run.summary.solved, [turn_of(each) for each in model.requests]) == (1, turns)
        assert run.summary.solved_first_attempt == runs[label].summary.solved_first_attempt
        assert (run.conditions["version"], "grader" in run.conditions) == (__version__, True)
    assert "prompts.earlier" not in client.get_run(runs["unfinished text"].id).conditions


@pytest.mark.toolchain
@pytest.mark.parametrize("written", ["27c25e4"], indirect=True)
def test_older_runs_are_regraded_to_the_same_scores_and_compared(written, client):
    runs = [run for label, run in labelled(client).items() if not label.startswith("unfinished")]
    for run, started in [(run, client.create_run(v1.RunSpec(regrade=run.id))) for run in runs]:
        again = client.wait(started.id)
        assert again.summary.solved_by_attempt == run.summary.solved_by_attempt, run.spec.label
        [found] = client.compare_runs([run.id, again.id])
        assert (found.pairs, found.difference, "grader" in found.conditions) == (1, 0, True)


@pytest.mark.toolchain
@pytest.mark.parametrize("written", ["27c25e4"], indirect=True)
@pytest.mark.parametrize(
    ("label", "file", "old", "said"),
    [
        ("unfinished mined", "mined/tasks/one.toml", "print 1", "the exercises have changed"),
        ("replies", "replies.jsonl", "return value", "the replies have changed"),
    ],
)
def test_what_changed_is_told_without_the_old_digest(
    written, home, tmp_path, client, label, file, old, said
):
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db, db:
        db.execute("UPDATE runs SET state = 'cancelled'")
        change = "conditions = json_set(conditions, '$.exercises', 'old')"
        db.execute(f"UPDATE runs SET {change} WHERE spec LIKE '%mined%'")
    text, run = (tmp_path / file).read_text(), labelled(client)[label]
    (tmp_path / file).write_text(text.replace(old, "other"))
    assert said in str(refusal(client.resume_run, run.id))
    (tmp_path / file).write_text(text)
    assert client.wait(client.resume_run(run.id).id).summary.solved == 1


@pytest.mark.toolchain
@pytest.mark.parametrize("written", ["27c25e4"], indirect=True)
def test_a_run_goes_on_under_our_new_prompts_and_records_the_earlier(written, home, client):
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db, db:
        db.execute("UPDATE runs SET conditions = json_set(conditions, '$.prompts', 'old')")
        db.execute("UPDATE attempts SET attempt = json_set(attempt, '$.prompt[0].content', 'Hi')")
    run = client.wait(client.resume_run(labelled(client)["unfinished text"].id).id)
    assert (run.summary.solved, run.conditions["prompts.earlier"]) == (1, "old")


@pytest.mark.parametrize("written", ["27c25e4"], indirect=True)
def test_a_request_can_be_repeated_across_the_upgrade(written, home, client):
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db, db:
        db.execute("UPDATE runs SET request_id = json_extract(spec, '$.label')")
    runs = labelled(client)
    # Planning gave the replies' run its model's name.
    runs["replies"].spec.model.model = "reference"
    for label in ("text", "agent", "replies"):
        assert client.create_run(runs[label].spec, request_id=label).id == runs[label].id
    assert "another spec" in str(
        refusal(lambda: client.create_run(runs["tools"].spec, request_id="text"))
    )


@pytest.mark.parametrize("written", ["27c25e4"], indirect=True)
async def test_an_older_store_that_is_read_only_is_read_and_left_alone(written, home, monkeypatch):
    before = (home / "evaluator.sqlite").read_bytes()
    monkeypatch.setattr(os, "access", lambda path, _: not Path(path).is_relative_to(home))
    with closing(Store(home)) as store:
        runs = await store.runs.page(RunFilter(), None, 100)
        with pytest.raises(StoreError, match="writable"):
            await store.runs.delete(runs[0][1].id)
    assert (len(runs), (home / "evaluator.sqlite").read_bytes()) == (10, before)
