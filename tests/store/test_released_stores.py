"""A store or a bundle that a release wrote stays readable for ever."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from evaluator_client import v1

from evaluator.analysis.rates import score
from evaluator.spec import Direct
from evaluator.spec.codec import spec_digest, spec_to_plain
from evaluator.store import Store
from evaluator.store.codec import encode
from evaluator.store.runs import RunFilter
from evaluator.store.trials import TrialFilter, key_of
from tests.product import CLAMP, finished, spec

FIXTURES = Path(__file__).parent / "fixtures"
FORMATS = (1, 2)


@pytest.fixture
def written(home, request):
    """Puts the store in place, and gives its specs and attempts as it holds them."""
    fixture = FIXTURES / f"format-{getattr(request, 'param', 1)}.sql"
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        db.executescript(fixture.read_text())
        db.execute("PRAGMA journal_mode = WAL")
        specs = db.execute("SELECT id, spec FROM runs").fetchall()
        attempts = db.execute("SELECT run, exercise, sample, number, turn, attempt FROM attempts")
        return {row[:-1]: json.loads(row[-1]) for row in (*specs, *attempts)}


def holds(now, then):
    """Fields may have been added since."""
    if isinstance(then, dict):
        # Every stored spec has the same values for these two, which were never options.
        then = {key: value for key, value in then.items() if key not in ("as_reference", "queue")}
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("written", FORMATS, indirect=True)
async def test_every_spec_attempt_and_score_is_read_back(written, home):
    read = {}
    with closing(Store(home)) as store:
        for _, run in await store.runs.page(RunFilter(), None, 100):
            read[(run.id,)] = spec_to_plain(run.spec)
            trials = await store.trials.page(run.id, TrialFilter(), None, 100)
            assert (run.summary, run.breakdown) == score(trials, run.spec.trial)
            for trial in trials:
                for attempt in (await store.trials.get(run.id, key_of(trial)))[1]:
                    read[run.id, *key_of(trial), attempt.number, attempt.turn] = attempt
    assert read.keys() == written.keys()
    assert [key for key in read if not holds(json.loads(encode(read[key])), written[key])] == []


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


@pytest.mark.parametrize("written", [2], indirect=True)
def test_a_bundle_of_version_1_holds_what_the_store_of_format_2_does(written, client, tmp_path):
    stored = list(client.list_runs())[::-1]
    bundle = tmp_path / "runs.bundle"
    bundle.write_bytes(gzip.compress((FIXTURES / "bundle-1.jsonl").read_bytes()))
    imported = client.import_runs(str(bundle))
    scores = [(run.summary.solved, run.summary.solved_flagged) for run in imported]
    assert scores == [(1, 1), (1, 0), (1, 0), (0, 0)]
    for run, copy in zip(stored, imported, strict=True):
        assert (copy.spec, copy.summary) == (run.spec, run.summary)
        assert client.get_trial(copy.id, CLAMP).attempts == client.get_trial(run.id, CLAMP).attempts


def test_a_run_of_format_1_is_planned_with_the_conditions_that_it_recorded(written, client):
    run = next(each for each in client.list_runs() if each.model == "openai/gpt-4o")
    run.spec.model.api_base = "http://127.0.0.1:1/v1"
    planned = dict(client.create_run(run.spec, validate_only=True).conditions)
    later = ("sandbox", "toolchain", "server", "api_base", "grader")
    assert {k: v for k, v in run.conditions.items() if not k.startswith(later)} == {
        k: v for k, v in planned.items() if not k.startswith(later)
    }


async def test_a_request_of_format_1_can_be_repeated(written, home):
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        digests = dict(db.execute("SELECT id, request_digest FROM runs"))
    with closing(Store(home)) as store:
        runs = [run for _, run in await store.runs.page(RunFilter(), None, 100)]
    # The other specs were completed after the request, or changed by being stored.
    asked = [run for run in runs if isinstance(run.spec.source, Direct)]
    assert [spec_digest(run.spec) for run in asked] == [digests[run.id] for run in asked] != []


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
