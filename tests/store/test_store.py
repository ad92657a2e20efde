import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from evaluator.analysis.rates import score
from evaluator.analysis.results import TrialRecord
from evaluator.attempt import Attempt, Edit, Message, Outcome, Reply, Usage
from evaluator.edits import EditStatus
from evaluator.errors import InputError
from evaluator.spec import RunSpec
from evaluator.store import Run, State, Store, StoreError, schema
from evaluator.store.requests import Request
from evaluator.store.trials import TrialFilter
from evaluator.verdict import Case, CaseOutcome, Status, Verdict

TRIAL = TrialRecord("python/a", tags=("io",))
REPLY = Reply("half a pair \ud83d, nul \0", usage=Usage(cost=0.1), sent={"seed": 1})
BARE = Attempt(1, 0, (Message("user", "Привет"),), REPLY)
JUDGED = replace(
    BARE,
    edit=Edit(EditStatus.APPLIED, {"a.py": "\udc80"}),
    verdict=Verdict(Status.PASSED, 1, 1, (Case("t", CaseOutcome.PASSED),)),
)


async def created(store, adoptable=False):
    spec = RunSpec()
    run = Run("abc", spec, State.QUEUED, {}, *score((), spec.trial), datetime.now(UTC))
    trials = {TRIAL: ["python/a"], TrialRecord("go/b"): ["go/b"]}
    return await store.runs.create(run, trials, Request(None, ""), adoptable)


async def test_any_text_comes_back_as_it_was_stored(home):
    with closing(Store(home)) as store:
        run = await created(store)
        await store.trials.record(run, TRIAL, JUDGED)
    with closing(Store(home)) as store:
        assert (await store.trials.get(run.id, ("python/a", 0)))[1] == [JUDGED]


async def test_the_running_score_equals_one_computed_afresh(home):
    with closing(Store(home)) as store:
        run, checked = await created(store), replace(TRIAL, stub_passes=True, tests_total=1)
        for attempt in (BARE, JUDGED, JUDGED):
            await store.trials.record(run, checked, attempt)
        await store.trials.end(run, [(replace(checked, outcome=Outcome.SOLVED), None)])
        run = await store.runs.get("a")
        trials = await store.trials.page(run.id, TrialFilter(), None, 10)
    assert (run.summary, run.breakdown) == score(trials, run.spec.trial)
    assert (run.summary.replies, run.summary.usage.cost) == (1, 0.1)


@pytest.mark.parametrize("adoptable", [True, False])
async def test_a_lease_lasts_as_long_as_its_owner(home, adoptable):
    with closing(Store(home)) as other:
        with closing(Store(home)) as owner:
            run = await created(owner, adoptable)
            assert await other.runs.claim(run.id, run.spec, False) is None
            assert await other.runs.adopt() == []
            assert not await other.runs.delete(run.id)
        assert (await other.runs.get(run.id)).state is State.INTERRUPTED
        assert len(await other.runs.adopt()) == adoptable


async def test_an_older_store_is_migrated_and_a_newer_one_refused(home, monkeypatch):
    with closing(Store(home)) as store:
        await created(store)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("CREATE TABLE later (x)",)))
        with closing(Store(home)) as store:
            assert (await store.runs.get("abc")).summary.trials == 2
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM later").fetchone() == (0,)
    with pytest.raises(InputError, match="Upgrade evaluator"):
        Store(home)


def test_a_file_that_is_no_store_is_named_and_left_alone(home):
    (home / "evaluator.sqlite").write_text("my notes" * 100)
    with pytest.raises(StoreError, match=r"evaluator\.sqlite: file is not a database"):
        Store(home)
    assert (home / "evaluator.sqlite").read_text() == "my notes" * 100


async def test_trials_that_have_not_begun_add_nothing_to_the_work_of_scoring(home):
    spec, trials = RunSpec(), [TrialRecord(f"python/{n}", tags=("io",)) for n in range(50)]
    run = Run("abc", spec, State.QUEUED, {}, *score((), spec.trial), datetime.now(UTC))
    planned = {trials[0]: [each.exercise for each in trials]}
    with closing(Store(home)) as store:
        run = await store.runs.create(run, planned, Request(None, ""), False)
        assert await store.trials.page(run.id, TrialFilter(), None, 100) == trials
    assert (run.summary, run.breakdown) == score(trials, spec.trial)
    assert run.breakdown.tags["io"].unfinished == 50
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        names = {name for (name,) in db.execute("SELECT name FROM tallies")}
    assert names == {"all", "language:python", "tag:io"}
