"""A run moves, whole, to another store."""

import gzip
import json
import tracemalloc
from pathlib import Path
from unittest.mock import patch

import pytest
from evaluator_client import Client, ServiceError, to_dict, v1
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.errors import InputError
from evaluator.service.in_process import local_service
from evaluator.service.server import ServerOptions
from evaluator.store import json_lines
from evaluator.store.bundle import read_bundle
from tests.product import CLAMP, cli, cli_runs, finished, right, spec, wrong
from tests.scripted_model import ScriptedModel

pytestmark = pytest.mark.toolchain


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
        (text.replace('"version":2', '"version":3'), "Upgrade evaluator"),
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


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"cases":[', '"cases":[' + "[]," * 4_000_000, "JSON values"),
        ('"cases":[', '"cases":[' + "0," * 300_000, r"damaged \(1 validation error "),
        ('"languages":[', '"languages":[' + "0," * 300_000 + "0", r"damaged \(1 validation error "),
        ('"tags":[', '"tags":[' + "".join(f'"{n}",' for n in range(50_000)) + '"a"', "tags"),
    ],
    ids=["values", "errors", "errors in the spec", "tags"],
)
def test_a_small_bundle_cannot_fill_the_memory(old, new, said, tmp_path):
    text = (Path(__file__).parent / "fixtures" / "bundle-1.jsonl").read_text()
    (tmp_path / "bomb").write_bytes(gzip.compress(text.replace(old, new, 1).encode(), 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=said):
            read_bundle(tmp_path / "bomb", str, lambda *_: None)
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()


@given(st.lists(st.text('\\",[{a')))
@settings(derandomize=True)
def test_only_what_is_outside_strings_counts_as_values(texts):
    with patch.object(json_lines, "_PIECE", 3):
        assert json_lines._values(json.dumps(texts).encode(), 100) == max(1, len(texts))
