"""What Prometheus is told."""

import httpx
import pytest
from evaluator_client import Client
from prometheus_client.parser import text_string_to_metric_families

from tests.product import finished, free_address, right, spec, started
from tests.scripted_model import SERVER_ERROR, ScriptedModel

pytestmark = pytest.mark.toolchain


def test_gradings_calls_faults_and_cost_are_counted(monkeypatch):
    monkeypatch.setenv("EVALUATOR_RETRY_SECONDS", "0.01")
    address, metrics, answers = free_address(), free_address(), iter([SERVER_ERROR, right()])
    with started("serve", "--listen", address, "--metrics", metrics) as server:
        assert server.stdout.readline().startswith("Listening")
        with ScriptedModel(lambda request: next(answers)) as model, Client(address) as client:
            run = finished(client, spec(model))
        text = httpx.get(f"http://{metrics}/metrics", trust_env=False).text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]

    def total(name, **labels):
        found = [s for s in samples if s.name == f"evaluator_{name}"]
        assert found, name
        return sum(s.value for s in found if labels.items() <= s.labels.items())

    assert total("gradings_total", language="python", verdict="passed") == run.summary.solved == 1
    assert total("call_seconds_count", method="CreateRun", code="OK") == 1
    assert total("provider_faults_total") == total("model_seconds_count") == 1
    assert total("tokens_total", kind="completion") == run.summary.usage.completion_tokens
    assert total("cost_dollars_total") == run.summary.usage.cost
    assert total("test_runs_waiting") == total("model_calls_in_flight") == 0
