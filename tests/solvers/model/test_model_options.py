"""Every option does what it says, or is refused."""

import socket

import pytest

from evaluator.errors import InputError, SolverError
from evaluator.solvers import build_solver
from evaluator.spec import ModelOptions
from tests.scripted_model import Completion, Response, ScriptedModel, error
from tests.solvers.model.calls import ANTHROPIC, KEY, OLLAMA, ask, request, solver_for


async def test_every_option_reaches_the_server_and_is_recorded():
    params = {
        "top_k": 3,
        "seed": 1,
        "chat_template_kwargs": {"enable_thinking": True},
        "metadata": {"a": "b"},
        "mock_response": "faked",
    }
    options = {"temperature": 0.0, "max_tokens": 99, "reasoning_effort": "low"}
    reply, [seen] = await ask("hi", params=params, thinking_tokens=50, **options)
    thinking = {"type": "enabled", "budget_tokens": 50}
    params |= {"thinking_token_budget": 50, "thinking_budget_tokens": 50}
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
        (
            "openai/x",
            "hi",
            0,
            "chat_template_kwargs",
            {"enable_thinking": False, "thinking": False},
        ),
        ("hosted_vllm/x", "hi", 9, "thinking_token_budget", 9),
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
        ({"model": "ollama_chat/x", "reasoning_effort": "low"}, "no levels"),
        ({"model": "ollama_chat/x", "params": {"frequency_penalty": 0.5}}, "repeat_penalty"),
        ({"thinking_tokens": 100, "max_tokens": 100}, "no room"),
        *[
            ({"model": model, "api_key_env": "MINE", "thinking_tokens": n}, "no thinking budget")
            for model, n in [
                ("gemini/gemini-3-flash-preview", 0),
                ("gemini/gemini-3-flash-preview", 2000),
                ("deepseek/deepseek-reasoner", 2000),
            ]
        ],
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


async def test_gemini_is_told_to_stop_thinking():
    candidate = {"content": {"role": "model", "parts": [{"text": "hi"}]}, "finishReason": "STOP"}
    answer = Response(200, {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 3}})
    _, [seen] = await ask(answer, model="gemini/gemini-2.5-flash", thinking_tokens=0)
    assert seen.body["generationConfig"]["thinkingConfig"]["thinkingBudget"] == 0


@pytest.mark.parametrize("budget", [0, 50])
async def test_a_server_that_ignores_the_thinking_budget_stops_the_run(budget):
    thought = Completion("hi", message={"reasoning_content": "hm " * 500})
    with pytest.raises(SolverError, match=r"ignores `model\.thinking_tokens`") as caught:
        await ask(thought, thinking_tokens=budget)
    assert caught.value.fatal


async def test_llama_cpp_gets_an_effort_through_a_template_that_reads_one():
    props = {"chat_template": "{{ reasoning_effort }}"}
    with ScriptedModel(lambda _: "hi", {"/props": props}) as server:
        solver = solver_for(server, reasoning_effort="low")
        await solver.server_conditions()
        await solver.reply(request())
        props["chat_template"] = "{{ messages }}"
        with pytest.raises(SolverError, match="no levels"):
            await solver.server_conditions()
    assert server.requests[0].body["chat_template_kwargs"] == {"reasoning_effort": "low"}


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"reasoning_effort": "low"}, 64_000),
        ({"thinking_tokens": 2000}, 64_000),
        ({"thinking_tokens": 2000, "max_tokens": 3000}, 3000),
    ],
)
async def test_thinking_does_not_cut_claudes_output(options, limit):
    _, [seen] = await ask(Response(200, ANTHROPIC), model="anthropic/claude-sonnet-4-5", **options)
    assert seen.body["max_tokens"] == limit


async def test_bedrock_is_sent_the_models_whole_output_limit(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("MINE", KEY)
    answer = {
        "output": {"message": {"role": "assistant", "content": [{"text": "hi"}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 2, "totalTokens": 3},
    }
    model = "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    _, [seen] = await ask(Response(200, answer), model=model, api_key_env="MINE")
    assert seen.body["inferenceConfig"]["maxTokens"] == 64_000


async def test_no_frequency_penalty_is_no_repeat_penalty_for_ollama():
    params = {"frequency_penalty": 0}
    _, [seen] = await ask(Response(200, OLLAMA), model="ollama_chat/x", params=params)
    assert "repeat_penalty" not in seen.body["options"]


@pytest.mark.parametrize("model", ["openai/x", "hosted_vllm/x"])
async def test_connections_are_kept_alive(model, monkeypatch):
    connect, kept = socket.socket.connect, []

    def watched(self, address):
        kept.append(self.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE))
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", watched)
    await ask("hi", model=model)
    assert kept == [1]
