"""A run moves, whole, to another store."""

import gzip
import json

import pytest
from evaluator_client import Client, ServiceError, to_dict, v1

from evaluator.service.in_process import local_service
from evaluator.service.server import ServerOptions
from tests.product import CLAMP, cli, cli_runs, finished, right, spec, wrong
from tests.scripted_model import ScriptedModel


def bundle_of(client, run):
    return b"".join(piece.data for piece in client.export_runs([run.id], "bundle"))


def test_a_bundled_run_is_shown_compared_and_regraded_but_not_resumed(client, address, tmp_path):
    with ScriptedModel(lambda request: (wrong, right)[request.turn]()) as model:
        run = finished(client, spec(model))
    file = tmp_path / "run.bundle"
    assert cli("export", run.id, "--format", "bundle", "--output", file, "--server", address).stderr
    with local_service(ServerOptions(tmp_path / "other")) as there, Client(there) as other:
        [moved] = cli_runs("import", file, "--server", there)
        assert {**moved, "trials": None} == {**to_dict(run), "trials": None}
        assert other.get_trial(run.id, CLAMP) == client.get_trial(run.id, CLAMP)
        again = finished(other, v1.RunSpec(regrade=run.id))
        assert (again.summary.solved, again.summary.solved_first_attempt) == (1, 0)
        assert other.compare_runs([run.id, again.id])[0].pairs == 1
        assert other.import_runs(str(file))[0].id != run.id
        with pytest.raises(ServiceError, match="came in a bundle"):
            other.resume_run(run.id)


def test_a_bad_bundle_is_refused_and_stores_nothing(client, tmp_path):
    whole = bundle_of(client, finished(client, spec("noop")))
    text = gzip.decompress(whole).decode()
    header, run, trial = text.splitlines(keepends=True)
    changed = [
        (text.replace('"version":1', '"version":2'), "Upgrade evaluator"),
        (json.dumps({"runs": []}), "is not a bundle"),
        (header + run, "trials are missing"),
        (header, "runs are missing"),
        (header + run + "[" * 100_000, "is damaged"),
        (text.replace('"outcome":"unsolved"', '"outcome":"solved"'), "is not that of its attempts"),
        (text.replace('"clamp.py":', '"../clamp.py":'), "leads out"),
        (text.replace('"cost":0.0', '"cost":Infinity'), "is damaged"),
        (header + run + trial.replace('"sample":0', f'"sample":{2**40}'), "is damaged"),
        (text.replace('"attempts":2', '"attempts":99999999'), "trial.attempts"),
    ]
    cases = [(gzip.compress(each.encode()), said) for each, said in changed]
    for data, said in (*cases, (whole[:-20], "cut short"), (b"notes", "is not a bundle")):
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(ServiceError, match=said):
            client.import_runs(str(tmp_path / "bad"))
    assert len(list(client.list_runs())) == 1
