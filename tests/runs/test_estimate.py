"""What a run will cost is told before any call."""

import json

import pytest
from evaluator_client import v1

from tests.product import CLAMP, cli, finished, model_flags, right, spec
from tests.scripted_model import Completion, ScriptedModel

pytestmark = pytest.mark.toolchain

PRICES = {"input_cost_per_token": 0.001, "output_cost_per_token": 0.004}


def test_the_low_estimate_is_near_what_a_terse_pass_costs(client):
    def answer(request):
        sizes = {"prompt_tokens": len(request.text) // 4, "completion_tokens": len(right()) // 4}
        return Completion(right(), usage=sizes | {"total_tokens": sum(sizes.values())})

    with ScriptedModel(answer) as model:
        wanted = spec(model, samples=3)
        assert not client.create_run(wanted, validate_only=True).HasField("estimate")
        wanted.model.params_json = json.dumps(PRICES)
        estimate = client.create_run(wanted, validate_only=True).estimate
        cost = finished(client, wanted).summary.usage.cost
    assert cost / 1.3 < estimate.low < cost * 1.3 and estimate.high > 2 * cost


def test_a_listed_price_is_used_and_more_attempts_or_turns_cost_more(client, monkeypatch):
    def estimate(**trial):
        wanted = v1.RunSpec(model={"model": "openai/gpt-4o", "api_base": model.url}, trial=trial)
        return client.create_run(wanted, validate_only=True).estimate

    monkeypatch.setattr("evaluator.solvers.model.endpoint.is_local", lambda *_: False)
    with ScriptedModel(lambda _: right()) as model:
        once, twice, tools = estimate(attempts=1), estimate(), estimate(edit_format="str-replace")
    assert 0 < once.low == twice.low < tools.low and once.high < twice.high < tools.high


def test_the_command_tells_it_and_can_stop_there(address, client):
    params = [word for name, price in PRICES.items() for word in ("--param", f"{name}={price}")]
    with ScriptedModel(lambda _: right()) as model:
        words = ("run", "--exercise", CLAMP, *model_flags(model), *params, "--server", address)
        assert "(whole) will cost about $" in cli(*words, "--estimate").stdout
        assert (model.requests, list(client.list_runs())) == ([], [])
        assert "will cost about $" in cli(*words).stderr
