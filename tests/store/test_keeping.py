"""What is stored stays private and whole."""

import gzip
import json
import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from evaluator_client import ServiceError, to_dict, v1

from evaluator.errors import InputError
from evaluator.spec import ModelOptions, RunSpec
from evaluator.spec.addresses import masked
from evaluator.store import Store, holders, sqlite_file, trials
from evaluator.store.runs import RunFilter
from tests.product import CLAMP, finished, right, spec
from tests.scripted_model import ScriptedModel, error
from tests.store.test_store import BARE, JUDGED, TRIAL, created

FORMAT_2 = Path(__file__).parent / "fixtures" / "format-2.sql"
KEY = "sk-0123456789abcdef"
IDLE_SERVER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
print(db.execute("PRAGMA user_version").fetchall(), flush=True)
sys.stdin.read()
"""


def older_store(home, mode="wal", script=""):
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        db.executescript(f"{FORMAT_2.read_text()}; PRAGMA journal_mode = {mode}; {script}")
    return home / "evaluator.sqlite"


def open_to_others(*paths):
    return [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]


async def test_a_new_store_and_one_that_was_open_to_all_are_private(tmp_path):
    home, umask = tmp_path / "new", os.umask(0)
    try:
        with closing(Store(home)) as first:
            await created(first)
            files = [home, *home.glob("evaluator.sqlite*")]
            assert (len(files), open_to_others(*files)) == (4, [])
            for path in files:
                path.chmod(0o755)
            Store(home).close()
            assert open_to_others(*files) == []
    finally:
        os.umask(umask)


def test_a_folder_that_has_other_uses_keeps_its_mode(home):
    (home / "notes").touch(0o644)
    home.chmod(0o755)
    Store(home).close()
    ours = [home / name for name in ("evaluator.sqlite", "uploads", "workspaces")]
    assert open_to_others(home, home / "notes", *ours) == [home.name, "notes"]


async def test_only_a_reply_that_a_model_gave_waits_for_the_disk(home, monkeypatch):
    levels, put = [], trials._put

    def watched(db, *rest):
        levels.append(db.execute("PRAGMA synchronous").fetchone()[0])
        put(db, *rest)

    monkeypatch.setattr(trials, "_put", watched)
    with closing(Store(home)) as store:
        baseline = await created(store)
        paid = replace(baseline, spec=RunSpec(model=ModelOptions("openai/gpt-4o")))
        for run, attempt in ((paid, BARE), (paid, JUDGED), (baseline, BARE), (paid, BARE)):
            await store.trials.record(run, TRIAL, attempt)
    normal, extra = 1, 3
    assert levels == [extra, normal, normal, extra]


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_store_is_not_upgraded_under_an_older_server(home, mode, monkeypatch, caplog):
    monkeypatch.setattr(holders, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sqlite_file, "_wanted_journal_mode", lambda _: mode)
    command = [sys.executable, "-c", IDLE_SERVER, older_store(home, mode)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        with pytest.raises(
            InputError, match=rf"older evaluator is using it \(process {server.pid}"
        ):
            Store(home)
    assert not caplog.text
    with closing(Store(home)), closing(Store(home)):
        assert caplog.text.count("Upgrading the store") == 1


@pytest.mark.toolchain
def test_a_key_in_an_address_is_shown_nowhere_and_the_run_resumes(client, tmp_path):
    def answer(request):
        return right() if request.number else error(401, f"No access to {request.path}")

    with ScriptedModel(answer) as model:
        wanted = spec(model)
        wanted.model.api_base = f"{model.url}?api-version=1&key={KEY}"
        wanted.editor.model, wanted.editor.api_base = "openai/editor", f"{model.url}?{KEY}"
        run = finished(client, wanted)
        shown = [to_dict(run), to_dict(client.get_trial(run.id, CLAMP))]
        bundle = b"".join(piece.data for piece in client.export_runs([run.id], "bundle"))
        assert "No access" in run.error
        assert KEY not in json.dumps(shown) + gzip.decompress(bundle).decode()
        assert run.conditions["api_base"] == f"{model.url}?api-version=1&key=[key]"
        assert client.wait(client.resume_run(run.id).id).state == v1.STATE_SUCCEEDED
        assert all(KEY in request.path for request in model.requests)
    with pytest.raises(ServiceError, match="give it whole"):
        client.create_run(run.spec)


@pytest.mark.parametrize("address", ["http://h/v1", "http://h/v1?api-version=1"])
def test_an_address_with_no_key_is_shown_as_it_is(address):
    assert masked(address) == address


async def test_a_key_that_an_older_release_recorded_is_masked(home):
    script = f"""UPDATE runs SET error = '"Refused {KEY}"',
        spec = json_set(spec, '$.model.api_base', 'http://h/?key={KEY}'),
        conditions = json_set(conditions, '$.api_base', 'http://h/?key={KEY}');
        UPDATE trials SET record = json_set(record, '$.error', 'Refused {KEY}')"""
    older_store(home, script=script)
    with closing(Store(home)) as store:
        [(_, run)] = await store.runs.page(RunFilter(), None, 1)
        trial, _ = await store.trials.get(run.id, (CLAMP, 0))
    assert (run.error, trial.error) == ("Refused [key]",) * 2
    assert (run.conditions["api_base"], run.spec.model.api_base[-19:]) == (
        "http://h/?key=[key]",
        KEY,
    )
