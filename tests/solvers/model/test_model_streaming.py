"""A streamed call gives what a plain one gives."""

import json
from dataclasses import replace

import pytest

from evaluator.solvers import build_solver
from evaluator.solvers.agent.provider import Provider
from evaluator.spec import ModelOptions
from tests.scripted_model import Completion, Fault, Response, ScriptedModel, error, events
from tests.solvers.model.calls import ANTHROPIC, KEY, OLLAMA, ask, request

HI = [{"role": "user", "content": "hi"}]
TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}]
CALLS = [
    {"id": name, "type": "function", "function": {"name": "f", "arguments": f'{{"a": "{name}"}}'}}
    for name in ("first", "second")
]
THOUGHT = {"type": "thinking", "thinking": "Let me see.", "signature": "sealed"}


def untimed(reply):
    return replace(reply, sent={}, usage=replace(reply.usage, seconds=None))


@pytest.mark.parametrize("model", ["openai/x", "hosted_vllm/x", "openrouter/a/b"])
@pytest.mark.parametrize(
    "completion",
    [
        Completion("<think>hm, hm</think>one\r\ntwo\u2028"),
        Completion("again" * 150, "length", message={"reasoning_content": "Let me see."}),
        Completion("uncounted", usage=None),
        Completion([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "parts"}]),
    ],
)
async def test_a_streamed_reply_equals_a_plain_one(model, completion):
    completion = replace(completion, extra={"timings": {"predicted_per_second": 41.5}})
    plain, _ = await ask(completion, model=model)
    streamed, [seen] = await ask(completion, model=model, stream=True)
    assert seen.body["stream"]
    assert untimed(streamed) == untimed(plain)
    assert (plain.usage.tokens_per_second, bool(plain.text)) == (41.5, True)


@pytest.mark.parametrize("stream", [False, True])
async def test_tool_calls_and_reasoning_details_make_the_round_trip(stream):
    details = [{"type": "reasoning.text", "text": "Let me see.", "signature": "s", "index": 0}]
    answer = Completion(
        None, "tool_calls", message={"tool_calls": CALLS, "reasoning_details": details}
    )
    with ScriptedModel(lambda _: answer) as server:
        provider = Provider(ModelOptions("openrouter/a/b", server.url, stream=stream))
        answered = await provider.answer({"messages": HI, "tools": TOOLS})
        message = answered.completion["choices"][0]["message"]
        results = [{"role": "tool", "tool_call_id": c["id"], "content": "ok"} for c in CALLS]
        await provider.answer({"messages": [*HI, message, *results], "tools": TOOLS})
    returned = server.requests[1].messages[1]
    assert (returned["tool_calls"], returned["reasoning_details"]) == (CALLS, details)


def anthropic_events():
    usage = {"input_tokens": 10, "output_tokens": 1}
    yield {
        "type": "message_start",
        "message": ANTHROPIC | {"content": [], "stop_reason": None, "usage": usage},
    }
    blocks = [
        (
            {"type": "thinking", "thinking": ""},
            [
                ("thinking", "thinking", "Let me "),
                ("thinking", "thinking", "see."),
                ("signature", "signature", "sealed"),
            ],
        ),
        ({"type": "text", "text": ""}, [("text", "text", "h"), ("text", "text", "i")]),
        (
            {"type": "tool_use", "id": "1", "name": "f", "input": {}},
            [("input_json", "partial_json", '{"a"'), ("input_json", "partial_json", ": 1}")],
        ),
    ]
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for kind, name, text in deltas:
            yield {
                "type": "content_block_delta",
                "index": index,
                "delta": {"type": f"{kind}_delta", name: text},
            }
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use"},
        "usage": {"output_tokens": 20},
    }
    yield {"type": "message_stop"}


async def test_claudes_stream_keeps_its_thinking_blocks_tool_calls_and_cost(monkeypatch):
    whole = list(anthropic_events())
    with ScriptedModel(lambda r: events(whole if r.number else whole[:-2])) as server:
        monkeypatch.setenv("ANTHROPIC_API_BASE", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        provider = Provider(ModelOptions("anthropic/claude-sonnet-4-5", stream=True))
        answer = await provider.answer({"messages": HI, "tools": TOOLS})
    message = answer.completion["choices"][0]["message"]
    assert (message["content"], message["thinking_blocks"]) == ("hi", [THOUGHT])
    assert [call["function"] for call in message["tool_calls"]] == [
        {"name": "f", "arguments": '{"a": 1}'}
    ]
    assert (answer.usage.prompt_tokens, answer.usage.completion_tokens) == (10, 20)
    assert answer.usage.cost == pytest.approx(10 * 3e-6 + 20 * 15e-6)
    assert len(server.requests) == 2


async def test_ollamas_stream_keeps_its_speed_and_must_be_done():
    first = {"model": "x", "message": {"content": "oh ", "thinking": "hm"}, "done": False}
    lines = [json.dumps(line) + "\n" for line in (first, OLLAMA | {"model": "x", "done": True})]
    cut, whole = Response(200, lines[0]), Response(200, "".join(lines))
    reply, requests = await ask(cut, whole, model="ollama_chat/x", stream=True)
    assert (reply.text, reply.reasoning, len(requests)) == ("oh hi", "hm", 2)
    assert (reply.usage.completion_tokens, reply.usage.tokens_per_second) == (40, 20)


async def test_geminis_stream_must_have_its_end():
    def chunk(text, **end):
        counts = {"promptTokenCount": 3, "candidatesTokenCount": 2, "totalTokenCount": 5}
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, **end}
        return {"candidates": [candidate], "usageMetadata": counts}

    cut, whole = events([chunk("oh ")]), events([chunk("oh "), chunk("hi", finishReason="STOP")])
    reply, requests = await ask(cut, whole, model="gemini/gemini-2.5-pro", stream=True)
    assert (reply.text, reply.usage.completion_tokens, len(requests)) == ("oh hi", 2, 2)


async def test_a_streamed_reply_is_priced_as_a_plain_one(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    with ScriptedModel(lambda _: "hi") as server:
        monkeypatch.setenv("DEEPSEEK_API_BASE", server.url)
        solvers = [
            build_solver(ModelOptions("deepseek/deepseek-chat", stream=s)) for s in (False, True)
        ]
        plain, streamed = [await solver.reply(request()) for solver in solvers]
    assert streamed.usage.cost == plain.usage.cost > 0


HALF = {
    "id": "1",
    "created": 1,
    "model": "x",
    "choices": [{"index": 0, "delta": {"content": "half a re"}}],
}


@pytest.mark.parametrize("model", ["openai/x", "openrouter/a/b"])
@pytest.mark.parametrize(
    "fault",
    [
        Fault.CUT_BODY,
        events([]),
        events([HALF]),
        events([HALF, "[DONE]"]),
        events([HALF, {"error": {"message": "Overloaded.", "code": 502}}]),
        Completion("half a re", "error"),
    ],
)
async def test_a_stream_that_breaks_off_is_asked_for_again(model, fault):
    reply, requests = await ask(fault, "hi", model=model, stream=True)
    assert (reply.text, len(requests)) == ("hi", 2)


@pytest.mark.parametrize(
    "refusal", [error(400, "This model only supports stream mode."), Response(504, "<html>")]
)
async def test_a_solver_turns_to_streaming_once(refusal):
    notices = []
    with ScriptedModel(lambda r: "hi" if r.body.get("stream") else refusal) as server:
        solver = build_solver(ModelOptions("openai/x", server.url), notices.append)
        assert [(await solver.reply(request())).text for _ in range(2)] == ["hi", "hi"]
    assert (len(server.requests), len(notices)) == (3, 1)


async def test_a_solver_turns_back_if_it_may_not_stream():
    _, requests = await ask(Response(504), error(400, "You may not stream this model."), "hi")
    assert [bool(seen.body.get("stream")) for seen in requests] == [False, True, False]


async def test_a_server_that_has_no_stream_options_is_sent_none():
    _, requests = await ask(error(400, "Unknown field: stream_options"), "hi", stream=True)
    assert ["stream_options" in seen.body for seen in requests] == [True, False]
