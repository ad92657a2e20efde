"""Real litellm calls to a scripted server."""

import asyncio
import random
import subprocess
import sys
import threading
import time

import pytest

from evaluator.attempt import Ending, Message
from evaluator.errors import InputError, SolverError
from evaluator.solvers import build_solver
from evaluator.spec import ModelOptions
from tests import scripted_model as scripted
from tests.scripted_model import Completion, Fault, Response, ScriptedModel, error

KEY = "sk-planted-0123456789abcdef"
OLLAMA = {
    "message": {"role": "assistant", "content": "hi"},
    "prompt_eval_count": 3,
    "eval_count": 40,
    "eval_duration": 2_000_000_000,
}
ANTHROPIC = {
    "id": "1",
    "type": "message",
    "role": "assistant",
    "model": "claude-sonnet-4-5",
    "content": [{"type": "text", "text": "hi"}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1, "output_tokens": 2},
}


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setenv("EVALUATOR_RETRY_SECONDS", "0.001")


def request(text="Do it."):
    return (Message("user", text),)


def solver_for(server, model="openai/scripted", **options):
    return build_solver(ModelOptions(model, api_base=server.url, **options))


async def ask(*answers, text="Do it.", **options):
    """The reply, and the requests of a server that gives these answers and repeats the last."""
    with ScriptedModel(lambda r: answers[min(r.number, len(answers) - 1)]) as server:
        return await solver_for(server, **options).reply(request(text)), server.requests


async def test_every_option_reaches_the_server_and_is_recorded():
    params = {
        "top_k": 3,
        "seed": 1,
        "chat_template_kwargs": {"enable_thinking": False},
        "metadata": {"a": "b"},
        "mock_response": "faked",
    }
    options = {"temperature": 0.0, "max_tokens": 99, "reasoning_effort": "low"}
    reply, [seen] = await ask("hi", params=params, thinking_tokens=50, **options)
    thinking = {"type": "enabled", "budget_tokens": 50}
    assert reply.text == "hi"
    assert reply.sent == {"model": "scripted", "thinking": thinking, **options, **params}
    assert seen.body == {**reply.sent, "messages": [{"role": "user", "content": "Do it."}]}


async def test_another_providers_options_are_sent_in_its_own_terms():
    options = {"thinking_tokens": 2000, "params": {"top_k": 2}}
    reply, [seen] = await ask(
        Response(200, ANTHROPIC), model="anthropic/claude-sonnet-4-5", **options
    )
    assert (seen.body["thinking"]["budget_tokens"], seen.body["top_k"]) == (2000, 2)
    assert (reply.text, reply.sent["top_k"]) == ("hi", 2)


async def test_gemini_gets_the_fields_that_litellm_knows_and_those_that_it_does_not():
    candidate = {"content": {"role": "model", "parts": [{"text": "hi"}]}, "finishReason": "STOP"}
    counts = {"promptTokenCount": 3, "candidatesTokenCount": 2, "totalTokenCount": 5}
    answer = Response(200, {"candidates": [candidate], "usageMetadata": counts})
    params = {"top_k": 2, "seed": 7, "novelty": 1}
    reply, [seen] = await ask(answer, model="gemini/gemini-2.5-pro", params=params)
    config = seen.body["generationConfig"]
    assert (config["top_k"], config["seed"], seen.body["novelty"]) == (2, 7, 1)
    assert (reply.text, reply.sent["novelty"]) == ("hi", 1)


@pytest.mark.parametrize(
    ("model", "answer", "budget", "field", "value"),
    [
        ("openrouter/a/b", "hi", 9, "reasoning", {"max_tokens": 9}),
        ("ollama_chat/x", Response(200, OLLAMA), 0, "think", False),
    ],
)
async def test_thinking_tokens_use_the_providers_own_field(model, answer, budget, field, value):
    _, [seen] = await ask(answer, model=model, thinking_tokens=budget)
    assert seen.body[field] == value


@pytest.mark.parametrize("model", ["openai/scripted", "deepseek/x", "hosted_vllm/x", "groq/x"])
async def test_no_key_or_account_of_the_environment_goes_to_a_custom_address(model, monkeypatch):
    for name in ("API_KEY", "ORGANIZATION", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    for name in ("DEEPSEEK", "HOSTED_VLLM", "GROQ"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    _, [seen] = await ask("hi", model=model)
    assert KEY not in repr(seen)


async def test_a_named_key_is_sent_and_never_kept(monkeypatch):
    monkeypatch.setenv("MINE", f"{KEY}\r\n")
    reply, [seen] = await ask(f"I saw {KEY}", api_key_env="MINE", params={"user": KEY})
    assert seen.headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in repr(reply)
    with pytest.raises(SolverError, match=r"Wrong key: \[key\]"):
        await ask(error(401, f"Wrong key: {KEY}"), api_key_env="MINE")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "nowhere/x"}, "unknown provider"),
        ({"model": "openai/"}, "unknown provider"),
        ({"model": "qwen", "api_base": "http://127.0.0.1"}, "write openai/qwen"),
        ({"model": "gpt-4o"}, "set OPENAI_API_KEY"),
        ({"model": "anthropic/claude-sonnet-4-5"}, "set ANTHROPIC_API_KEY"),
        ({"api_key_env": "NOT_SET"}, "NOT_SET is not set"),
        ({"api_key_env": KEY}, "not the key"),
        ({"api_base": "localhost:8080"}, "not a URL"),
        ({"api_base": f"http://me:{KEY}@127.0.0.1"}, "holds a password"),
        ({"params": {"stream": True}}, "cannot set stream"),
        ({"params": {"extra_body": {"api_key": KEY}}}, "model.api_key_env"),
        ({"params": {"extra_headers": {"Authorization": KEY}}}, "model.api_key_env"),
        ({"params": {"input_cost_per_token": 1}}, "give both"),
        ({"params": {"top_p": float("nan")}}, "JSON values"),
        ({"model": "ollama_chat/x", "params": {"mock_response": "x"}}, "setting of litellm"),
        ({"model": "ollama_chat/x", "thinking_tokens": 9}, "thinking"),
        ({"model": "gpt-5", "api_key_env": "MINE", "temperature": 0.2}, "temperature"),
    ],
)
def test_wrong_options_are_refused_at_once_in_one_line(options, message, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    defaults = {} if "model" in options else {"model": "openai/x", "api_base": "http://127.0.0.1"}
    with pytest.raises(InputError, match=message) as caught:
        build_solver(ModelOptions(**defaults | options))
    assert "\n" not in str(caught.value)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    "fault",
    [
        *scripted.PASSING_FAULTS,
        Response(200, {"choices": []}),
        Response(503, "<html>Loading model</html>"),
        Completion("half a re", finish_reason="error"),
        error(429, "You exceeded your current quota. Please retry in 2s."),
    ],
)
async def test_a_passing_fault_is_retried(fault):
    reply, requests = await ask(fault, fault, "hi")
    assert (reply.text, len(requests)) == ("hi", 3)


@pytest.mark.parametrize("model", ["openai/scripted", "hosted_vllm/scripted"])
async def test_retry_after_is_waited_for(model):
    times = []

    def script(request):
        times.append(time.monotonic())
        return "hi" if request.number else error(429, "Slow down.", retry_after="0.3")

    with ScriptedModel(script) as server:
        await solver_for(server, model).reply(request())
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (scripted.BAD_KEY, "refused the key"),
        (scripted.UNKNOWN_MODEL, "was not found"),
        (scripted.NO_QUOTA, "no quota left"),
        (error(400, "Your credit balance is too low."), "no quota left"),
        (error(402, "Pay."), "no quota left"),
        (error(400, "Unknown field: top_z"), "top_z"),
        (error(429, "Tomorrow.", retry_after="86400"), "wait 86400 s"),
    ],
)
async def test_a_fault_that_every_trial_would_meet_is_fatal_at_once(answer, message):
    with ScriptedModel(lambda _: answer) as server, pytest.raises(SolverError, match=message) as e:
        await solver_for(server).reply(request())
    assert e.value.fatal
    assert len(server.requests) == 1


async def test_a_model_that_ollama_lacks_is_fatal():
    with pytest.raises(SolverError, match="was not found") as caught:
        await ask(Response(404, {"error": "model 'x' not found"}), model="ollama_chat/x")
    assert caught.value.fatal


async def test_a_dead_provider_costs_later_calls_one_try_until_it_is_back():
    with ScriptedModel(lambda r: "hi" if r.number in (17, 20) else Fault.RESET) as server:
        solver = solver_for(server)
        for tries in range(12, 18):
            with pytest.raises(SolverError, match="gave no reply") as caught:
                await solver.reply(request())
            assert (caught.value.fatal, len(server.requests)) == (False, tries)
        assert [(await solver.reply(request())).text for _ in range(2)] == ["hi", "hi"]


async def test_a_provider_that_hangs_is_soon_not_waited_for():
    await ask("warm")
    with ScriptedModel(lambda _: Fault.HANG) as server:
        solver = solver_for(server, request_timeout=0.1)
        for _ in range(225):
            with pytest.raises(SolverError, match=r"model\.request_timeout"):
                await solver.reply(request())
    assert len(server.requests) <= 6


async def test_every_call_gets_its_reply_when_30_percent_fail():
    chance = random.Random(1)

    def script(request):
        return chance.choice(scripted.PASSING_FAULTS) if chance.random() < 0.3 else request.last

    with ScriptedModel(script) as server:
        solver = solver_for(server)
        replies = await asyncio.gather(*(solver.reply(request(str(n))) for n in range(50)))
    assert [reply.text for reply in replies] == [str(n) for n in range(50)]
    assert len(server.requests) > 60


async def test_120_calls_are_in_flight_together():
    everyone = threading.Barrier(120, timeout=60)
    with ScriptedModel(lambda _: str(everyone.wait())) as server:
        solver = solver_for(server)
        replies = await asyncio.gather(*(solver.reply(request()) for _ in range(120)))
    assert len({reply.text for reply in replies}) == len(server.requests) == 120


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
        (scripted.CONTEXT_OVERFLOW, Ending.CONTEXT_OVERFLOW, "context"),
        (error(400, "exceeds the available context size"), Ending.CONTEXT_OVERFLOW, "context"),
    ],
)
async def test_the_models_own_failures_are_replies_with_a_hint(answer, ending, hint):
    reply, requests = await ask(answer)
    assert (reply.ending, len(requests)) == (ending, 1)
    assert hint in reply.hint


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


def test_litellm_is_loaded_only_for_a_model_and_prints_nothing():
    answers = [*scripted.PASSING_FAULTS, *[Completion("hi", "odd")] * 10]
    answers += [Response(200, ANTHROPIC)] * 5
    with ScriptedModel(lambda request: answers[request.number]) as server:
        done = subprocess.run([sys.executable, "-c", QUIET, server.url], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.decode()) == (0, b"", "")
    assert len(server.requests) == 20
