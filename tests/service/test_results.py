"""CompareRuns and ExportRuns, over a real channel."""

import asyncio
import json

import grpc
import pytest
import yaml
from evaluator_client import AsyncClient, v1
from evaluator_client.v1.service_pb2_grpc import EvaluatorServiceStub

from tests.product import finished, spec, wrong
from tests.scripted_model import CONTEXT_OVERFLOW, ScriptedModel
from tests.service.servers import configured, refusal, shell_suite

pytestmark = pytest.mark.toolchain


@pytest.fixture
def runs(client, tmp_path):
    """The ids of a run that solves all six tasks, and of one that solves none."""
    suite = shell_suite(tmp_path / "private", 6)
    return [finished(client, spec(m, suite=suite, exercises=())).id for m in ("reference", "noop")]


def joined(pieces):
    return b"".join(piece.data for piece in pieces)


def test_every_two_runs_are_compared_and_judged_together(client, runs):
    good, bad = runs
    [alone] = client.compare_runs([good[:8], bad])
    assert (alone.a, alone.b, alone.only_a, alone.difference) == (good, bad, 6, 1)
    assert (alone.p_value, alone.significant) == (2 / 2**6, True)
    assert (alone.conditions["model"].a, alone.conditions["model"].b) == ("reference", "noop")
    found = client.compare_runs([good, bad, bad])
    assert [(each.a, each.b) for each in found] == [(good, bad), (good, bad), (bad, bad)]
    assert found[0].adjusted_p_value == pytest.approx(alone.p_value * 3 / 2)


def test_a_report_over_the_message_limit_reaches_a_channel_with_default_limits(address, runs):
    request = v1.ExportRunsRequest(run_ids=runs, format="html", title="é" * 1_500_000)
    with grpc.insecure_channel(address) as channel:
        page = joined(EvaluatorServiceStub(channel).ExportRuns(request))
    assert len(page) > 4 << 20
    assert request.title in page.decode() and page.rstrip().endswith(b"</html>")


def test_the_asyncio_client_gets_the_same(address, client, runs):
    async def ask():
        async with AsyncClient(address) as other:
            pieces = [piece async for piece in other.export_runs(runs, "jsonl")]
            return await other.compare_runs(runs), joined(pieces)

    found, lines = asyncio.run(ask())
    assert found == client.compare_runs(runs)
    assert lines == joined(client.export_runs([*runs, runs[0][:8]], "jsonl"))
    assert [json.loads(line)["run"] for line in lines.splitlines()] == [runs[0]] * 6 + [runs[1]] * 6


def test_a_caller_who_may_not_read_a_runs_trials_cannot_compare_or_export_it(
    tmp_path, client, runs
):
    public = finished(client, spec("noop")).id
    with configured(tmp_path) as remote:
        assert joined(remote.export_runs([public], "csv"))
        errors = [
            refusal(remote.compare_runs, [public, runs[0]]),
            refusal(remote.export_runs, [public, runs[0]], "csv"),
        ]
    assert [error.code for error in errors] == [grpc.StatusCode.PERMISSION_DENIED] * 2


def test_a_wrong_request_names_its_field(client):
    errors = [
        refusal(client.compare_runs, ["one"]),
        refusal(client.compare_runs, ["many"] * 201),
        refusal(client.export_runs, [], "csv"),
        refusal(client.export_runs, ["abc"], "xls"),
    ]
    assert {error.code for error in errors} == {grpc.StatusCode.INVALID_ARGUMENT}
    assert [error.field for error in errors] == ["run_ids", "run_ids", "run_ids", "format"]
    missing = refusal(client.export_runs, ["abc"], "csv")
    assert (missing.code, missing.field) == (grpc.StatusCode.NOT_FOUND, "run_ids")


def test_a_refused_prompt_leaves_the_cost_known(client):
    with ScriptedModel(lambda request: CONTEXT_OVERFLOW if request.turn else wrong()) as model:
        asked = spec(model)
        asked.model.params_json = '{"input_cost_per_token": 0.001, "output_cost_per_token": 0.01}'
        run = finished(client, asked)
    assert (run.summary.endings, run.summary.unpriced_replies) == ({"context_overflow": 1}, 0)
    [row] = yaml.safe_load(joined(client.export_runs([run.id], "aider-yaml")))
    assert row["total_cost"] == 0.3
