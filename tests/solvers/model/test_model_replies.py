"""What is stored of a reply: its ending, hint, tokens and cost."""

import subprocess
import sys

import pytest

from evaluator.attempt import Ending
from evaluator.solvers import build_solver
from evaluator.spec import ModelOptions
from tests import scripted_model as scripted
from tests.scripted_model import Completion, Fault, Response, ScriptedModel, error
from tests.solvers.model.calls import ANTHROPIC, KEY, OLLAMA, ask, request, solver_for


@pytest.mark.parametrize(
    ("answer", "ending", "hint"),
    [
        (Completion(None), Ending.EMPTY, "no text"),
        (Completion("<think>hm</think>\n"), Ending.EMPTY, "no text"),
        (Completion("la la", "length"), Ending.TRUNCATED, "model.max_tokens"),
        (Completion("<think>hm", "length"), Ending.REASONING_EXHAUSTED, "model.max_tokens"),
        (
            Completion("", "length", message={"reasoning_content": "hm"}),
            Ending.REASONING_EXHAUSTED,
            "model.reasoning_effort",
        ),
        (Completion("", "content_filter"), Ending.EMPTY, "filter"),
        (error(500, "token repeat limit reached"), Ending.TRUNCATED, "repeating"),
        (error(500, "error parsing tool call: raw='ls'"), Ending.EMPTY, "could not parse"),
        (scripted.CONTEXT_OVERFLOW, Ending.CONTEXT_OVERFLOW, "context"),
        (error(400, "exceeds the available context size"), Ending.CONTEXT_OVERFLOW, "context"),
    ],
)
async def test_the_models_own_failures_are_replies_with_a_hint(answer, ending, hint):
    reply, requests = await ask(answer)
    assert reply.ending is ending and hint in reply.hint
    assert len(requests) == 1 or ending is Ending.CONTEXT_OVERFLOW


CALL = {"id": "1", "type": "function", "function": {"name": "write", "arguments": '"the code"'}}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("message", "hint"),
    [
        ({"reasoning_content": "the code"}, "reasoning parser"),
        ({"reasoning": "the code"}, "reasoning parser"),
        ({"refusal": "the code"}, "refusal"),
        ({"tool_calls": [CALL]}, "tool call"),
    ],
)
async def test_an_answer_outside_the_text_is_stored_and_named(message, hint, stream):
    reply, [_] = await ask(Completion(None, message=message), stream=stream)
    assert (reply.text, reply.ending) == ("", Ending.EMPTY)
    assert "the code" in reply.reasoning
    assert hint in reply.hint


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fee", "own_key", "cost"), [(0, True, 0.5), (0.025, True, 0.525), (0.5, False, 0.5)]
)
async def test_openrouters_cost_includes_what_ones_own_key_is_billed(fee, own_key, cost, stream):
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2, "cost": fee}
    usage |= {"is_byok": own_key, "cost_details": {"upstream_inference_cost": 0.5}}
    reply, _ = await ask(Completion("hi", usage=usage), model="openrouter/a/b", stream=stream)
    assert reply.usage.cost == pytest.approx(cost)


async def test_a_model_that_never_stops_is_truncated():
    def script(request):
        limit = request.body.get("max_tokens")
        return Completion("la " * limit, "length") if limit else Fault.HANG

    with ScriptedModel(script) as server:
        reply = await solver_for(server, request_timeout=20).reply(request())
    assert reply.ending is Ending.TRUNCATED


async def test_our_own_token_limit_is_never_the_models_overflow():
    too_large = error(400, "'max_tokens' is too large: this model's maximum context length is 4096")
    reply, requests = await ask(too_large, "hi")
    assert reply.text == "hi"
    assert ["max_tokens" in seen.body for seen in requests] == [True, False]


async def test_ollama_gets_a_context_that_holds_the_prompt_and_the_reply():
    reply, [seen] = await ask(Response(200, OLLAMA), model="ollama_chat/x", text="word " * 30_000)
    assert seen.body["options"]["num_ctx"] >= 30_000 + seen.body["options"]["num_predict"]
    assert (reply.usage.tokens_per_second, reply.usage.cost) == (20, None)
    _, [seen] = await ask(Response(200, OLLAMA), model="ollama_chat/x", params={"num_ctx": 2048})
    assert seen.body["options"]["num_ctx"] == 2048


async def test_usage_is_the_servers_own():
    counts = {
        "prompt_tokens": 100,
        "completion_tokens": 20,
        "total_tokens": 120,
        "prompt_tokens_details": {"cached_tokens": 64},
        "completion_tokens_details": {"reasoning_tokens": 5},
    }
    timings = {"timings": {"predicted_per_second": 41.5}}
    reply, _ = await ask(Completion("<think>hm</think>hi", usage=counts, extra=timings))
    usage = reply.usage
    assert (reply.text, reply.reasoning) == ("hi", "hm")
    assert (usage.prompt_tokens, usage.cached_tokens) == (100, 64)
    assert (usage.completion_tokens, usage.reasoning_tokens) == (20, 5)
    assert usage.tokens_per_second == 41.5
    assert usage.seconds > 0


async def test_what_is_not_known_is_none():
    reply, _ = await ask(Completion("hi", usage=None))
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (None, None)
    reply, _ = await ask("hi", model="openai/gpt-4o")
    assert reply.usage.cost is None


async def test_cost_comes_from_the_user_the_provider_or_the_price_list(monkeypatch):
    prices = {"input_cost_per_token": 0.01, "output_cost_per_token": 0.1}
    reply, [seen] = await ask("hi", params=prices)
    assert reply.usage.cost == pytest.approx(3)
    assert not seen.body.keys() & prices.keys()

    billed = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2, "cost": 0.5}
    reply, _ = await ask(Completion("hi", usage=billed))
    assert reply.usage.cost == 0.5

    with ScriptedModel(lambda _: "hi") as server:
        monkeypatch.setenv("DEEPSEEK_API_BASE", server.url)
        monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
        reply = await build_solver(ModelOptions("deepseek/deepseek-chat")).reply(request())
    assert 0 < reply.usage.cost < 0.01
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


QUIET = """
import asyncio, sys
import evaluator.trial
from evaluator.spec import ModelOptions
from evaluator.solvers import build_solver

build_solver(ModelOptions("reference"))
assert "litellm" not in sys.modules

async def main():
    for model in ("openai/x", "hosted_vllm/x", "anthropic/x"):
        solver = await asyncio.to_thread(build_solver, ModelOptions(model, sys.argv[1]))
        fields = {"messages": [{"role": "user", "content": "hi"}]}
        await asyncio.gather(*(solver.complete(fields) for _ in range(5)))

asyncio.run(main())
"""


@pytest.mark.toolchain
def test_litellm_is_loaded_only_for_a_model_and_prints_nothing():
    answers = [*scripted.PASSING_FAULTS, *[Completion("hi", "odd")] * 10]
    answers += [Response(200, ANTHROPIC)] * 5
    with ScriptedModel(lambda request: answers[request.number]) as server:
        done = subprocess.run([sys.executable, "-c", QUIET, server.url], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.decode()) == (0, b"", "")
    assert len(server.requests) == 20
